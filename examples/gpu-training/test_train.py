import os

import torch
from train import train


def test_the_loss_falls():
    assert train(getattr(torch, os.environ["PRECISION"])) < 0.01
