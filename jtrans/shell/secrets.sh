#!/bin/sh
# The functions that keep secrets out of artifacts and logs. What holds for `helpers.sh` holds here too.

# KEY, then options. The key is in the environment, where the machine's other users cannot see it.
cipher() (
  _key=$(printf %s "$1") && shift
  export _key="${_key:?the secret that encrypts what goes to later jobs is empty}"
  openssl enc -aes-256-cbc -pbkdf2 -iter 100000 -pass env:_key "$@"
)

# With a mark after each character, a text holds no other text that a platform masks.
spread() { printf '%s\n' "$1" | LC_ALL=C sed 's/[ -~]/&~/g'; }

unspread() { printf '%s\n' "$1" | LC_ALL=C sed 's/\([ -~]\)~/\1/g'; }

# TEXT KEY. Base64 may happen to hold a short user name, so it is spread too.
seal() {
  [ -z "$1" ] || { _part=$(printf %s "$1" | cipher "$2" -a) && echo "$_part" | sed 's/./&~/g' | tr -d '\n'; }
}

unseal() { [ -z "$1" ] || echo "$1" | tr -d '~' | fold -w 64 | cipher "$2" -d -a; }

# FILE TEXT. A variable cannot hold a binary file, so that is stored as `base64:` and its Base64.
write_secret() (
  umask 077
  case $2 in base64:*) printf %s "${2#*:}" | base64 -d ;; *) printf '%s\n' "$2" ;; esac >"$1"
)

# FILE KEY. What is not encrypted yet never has the name that is uploaded.
seal_file() { cipher "$2" <"$1.clear" >"$1" && rm "$1.clear"; }

# A job that had no secret yet may have made the file instead.
unpack_sealed() {
  head -c 8 "$1" | grep -q Salted__ || { tar -xpf - <"$1"; return; }
  cipher "$2" -d <"$1" >"$1.clear" && tar -xpf - <"$1.clear" && rm "$1.clear"
}

# Masking a short or a long text that only may be a secret would spoil the log.
mask_word() { set -- "$(printf %s "$1")" && case $1 in *[[:space:]]*) ;; ????????*) add_mask "$1" ;; esac; }

# From here on, the shell's output goes through a filter that hides each line of the file `$_MASKS`. The filter is no
# child of this shell, or a script's `wait` would never end.
mask_log() {
  _MASKS=$(mktemp) && mkfifo "$_MASKS.in" "$_MASKS.end" || return
  ({ mask_lines <"$_MASKS.in"; : >"$_MASKS.end"; } &)
  exec >"$_MASKS.in" 2>&1
  trap 'printf "\n%s\n" "$_MASKS"; cat "$_MASKS.end"; rm -f "$_MASKS" "$_MASKS.in" "$_MASKS.end"' EXIT
}

mask_lines() {
  while IFS= read -r _line && [ "$_line" != "$_MASKS" ]; do
    while IFS= read -r _mask; do
      _left=$_line _line=
      while [ "${_left#*"$_mask"}" != "$_left" ]; do
        _line="$_line${_left%%"$_mask"*}[MASKED]" _left=${_left#*"$_mask"}
      done
      _line=$_line$_left
    done <"$_MASKS"
    printf '%s\n' "$_line"
  done
}
