"""A correct PyTorch program with strided, pinned and captured copies, threads, streams and a training step."""

from concurrent.futures import ThreadPoolExecutor

import torch

host = torch.arange(3 * 5 * 7, dtype=torch.float32).reshape(3, 5, 7)
volume = host.permute(2, 0, 1)[::2].cuda()
assert torch.equal(volume.cpu(), host.permute(2, 0, 1)[::2])
volume = host.pin_memory().to("cuda", non_blocking=True)
back = torch.zeros(3, 5, 9)
back[:, :, 1:8].copy_(volume)
assert torch.equal(back[:, :, 1:8], host)
assert volume[:, 1:4, ::3].sum().item() == host[:, 1:4, ::3].sum().item()

grid = torch.nn.functional.affine_grid(torch.eye(3, 4, device="cuda")[None], [1, 1, 3, 5, 7], align_corners=True)
same = torch.nn.functional.grid_sample(volume[None, None], grid, align_corners=True)
assert torch.allclose(same[0, 0], volume, atol=1e-3)

graph = torch.cuda.CUDAGraph()
with torch.cuda.graph(graph):
    doubled = (volume * 2).clone()
graph.replay()
assert torch.equal(doubled.cpu(), host * 2)


def round_trips(count):
    with torch.cuda.stream(torch.cuda.Stream()):
        values = torch.arange(count, dtype=torch.float32)
        return all(torch.equal((values.cuda() + 1).cpu(), values + 1) for _ in range(20))


with ThreadPoolExecutor(4) as threads:
    assert all(threads.map(round_trips, [0, 35, 100003, 7]))

# The cache gives its blocks back, and a training step takes new ones.
del graph, doubled
torch.cuda.empty_cache()
layer = torch.nn.Conv3d(1, 3, 3, padding=1).cuda()
layer(volume[None, None]).sum().backward()
assert layer.bias.grad.tolist() == [105] * 3
