"""The PyTorch peer: tensors in memory, no DataLoader, fused SGD."""

import time

import job
import torch
from torch import nn

args = job.arguments()
torch.manual_seed(args.seed)


def tensors(split: str) -> tuple[torch.Tensor, torch.Tensor]:
    pixels, labels = job.read(args.folder, split)
    return torch.from_numpy(job.scaled(pixels, args.plain)), torch.from_numpy(labels).long()


x, t = tensors("train")
activation = nn.Sigmoid() if args.plain else nn.ReLU()
net = nn.Sequential(nn.Linear(784, args.hidden), activation, nn.Linear(args.hidden, 10))
sgd = torch.optim.SGD(net.parameters(), lr=args.lr, momentum=0 if args.plain else 0.9, fused=True)
rates = iter(job.rates(args, -(-len(t) // args.batch_size) * args.epochs).tolist())
seconds = []
for _ in range(args.epochs):
    start = time.perf_counter()
    for rows in torch.randperm(len(t)).split(args.batch_size):
        sgd.param_groups[0]["lr"] = next(rates)
        sgd.zero_grad()
        nn.functional.cross_entropy(net(x.index_select(0, rows)), t[rows]).backward()
        sgd.step()
    seconds.append(time.perf_counter() - start)

x, t = tensors("t10k")
with torch.no_grad():
    job.report((net(x).argmax(1) == t).double().mean().item(), seconds)
