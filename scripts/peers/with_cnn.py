"""A small convolutional network in PyTorch: what a user would pick for more than 99%."""

import time

import job
import torch
from torch import nn

args = job.arguments()
torch.manual_seed(args.seed)


def tensors(split: str) -> tuple[torch.Tensor, torch.Tensor]:
    pixels, labels = job.read(args.folder, split)
    x = torch.from_numpy(job.scaled(pixels, plain=False))
    return x.view(-1, 1, 28, 28), torch.from_numpy(labels).long()


def logits(x: torch.Tensor) -> torch.Tensor:
    with torch.autocast("cpu", torch.bfloat16, enabled=args.bfloat16):
        return net(x.contiguous(memory_format=torch.channels_last)).float()


x, t = tensors("train")
first, second = args.filters, 2 * args.filters
net = nn.Sequential(
    *(nn.Conv2d(1, first, 5), nn.MaxPool2d(2), nn.ReLU()),
    *(nn.Conv2d(first, second, 5), nn.MaxPool2d(2), nn.ReLU()),
    *(nn.Flatten(), nn.Linear(16 * second, args.hidden), nn.ReLU(), nn.Linear(args.hidden, 10)),
).to(memory_format=torch.channels_last)
sgd = torch.optim.SGD(
    net.parameters(), lr=args.lr, momentum=0.9, nesterov=True, weight_decay=2e-4, fused=True
)
rates = iter(job.rates(args, -(-len(t) // args.batch_size) * args.epochs).tolist())
seconds = []
for _ in range(args.epochs):
    start = time.perf_counter()
    for rows in torch.randperm(len(t)).split(args.batch_size):
        sgd.param_groups[0]["lr"] = next(rates)
        sgd.zero_grad()
        nn.functional.cross_entropy(logits(x[rows]), t[rows], label_smoothing=0.05).backward()
        sgd.step()
    seconds.append(time.perf_counter() - start)

x, t = tensors("t10k")
with torch.no_grad():
    predicted = torch.cat([logits(part).argmax(1) for part in x.split(500)])
job.report((predicted == t).double().mean().item(), seconds)
