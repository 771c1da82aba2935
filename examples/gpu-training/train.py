"""Fits a line on the GPU."""

import torch
from torch.utils.data import DataLoader, TensorDataset


def train(precision: torch.dtype, epochs: int = 20) -> float:
    """The loss on the last batch."""
    torch.manual_seed(0)
    inputs = torch.randn(512, 4)
    batches = DataLoader(TensorDataset(inputs, inputs.sum(1, keepdim=True)), batch_size=64, num_workers=2)
    model = torch.nn.Linear(4, 1).to("cuda", precision)
    optimizer = torch.optim.SGD(model.parameters(), lr=0.1)
    for _ in range(epochs):
        for batch, wanted in batches:
            loss = torch.nn.functional.mse_loss(model(batch.to("cuda", precision)), wanted.to("cuda", precision))
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
    return loss.item()
