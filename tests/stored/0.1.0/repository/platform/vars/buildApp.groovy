def call() { sh 'make' }
