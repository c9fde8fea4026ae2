"""The anomaly model in PyTorch, on one thread. main.ts sends it weights and a batch as JSON.

It prints its first loss, which shows that the networks are the same, and its training speed.
"""

import json
import statistics
import sys
import time

import torch
from torch import nn
from torch.nn import functional as F

SIGMA = 2


class GraphTemporal(nn.Module):
    def __init__(self, weights, graph_layers):
        super().__init__()
        given = {k: torch.tensor(w["values"]).view(w["shape"]) for k, w in weights.items()}
        _, width, hidden = given["gru.input"].shape
        self.gru = nn.GRU(width, hidden, batch_first=True)
        self.gru.weight_ih_l0.data = given.pop("gru.input").transpose(1, 2).reshape(-1, width)
        self.gru.weight_hh_l0.data = given.pop("gru.recurrent").transpose(1, 2).reshape(-1, hidden)
        bias = given.pop("gru.bias")
        self.gru.bias_ih_l0.data = bias[:3].flatten()
        self.gru.bias_hh_l0.data = torch.cat([torch.zeros(2 * hidden), bias[3]])
        self.w = nn.ParameterDict({k.replace(".", "_"): w for k, w in given.items()})
        self.graph_layers = graph_layers

    def forward(self, window, edges, recent):
        """window is [windows, services, samples, channels, 3]; edges is 1 where i attends to j."""
        with torch.no_grad():
            last = window[:, :, -recent:].sum(2)
            x = last / last[..., 2:].clamp(min=1)
            level, count = window[..., 0], window[..., 2].sum((2, 3)).clamp(min=1)
            mean = level.sum((2, 3)) / count
            spread = (level.square().sum((2, 3)) / count - mean.square()).clamp(min=0).sqrt()
            f = torch.stack([edges.sum(1).log().expand_as(mean), mean, spread], 2)
            a = edges * torch.exp(-torch.cdist(f, f).square() / SIGMA**2)
            scale = a.sum(2).rsqrt()
            a = scale[:, :, None] * a * scale[:, None, :]
        h = x.flatten(2)
        for layer in range(self.graph_layers):
            h = F.relu(a @ h @ self.w[f"graph{layer}"])
        h = h.flatten(0, 1)
        states, _ = self.gru(window.flatten(3).flatten(0, 1))
        scores = torch.tanh(states @ self.w["attention_kernel"]) @ self.w["attention_query"]
        z = (scores.softmax(1)[:, None] @ states)[:, 0]
        s = F.relu(torch.addmm(self.w["fusion_bias"], torch.cat([h, z], 1), self.w["fusion_kernel"]))
        change = torch.addmm(self.w["reconstruction_bias"], s, self.w["reconstruction_kernel"])
        return x.flatten(0, 1)[..., :2] + change.view(len(s), -1, 2), h, z


def main():
    job = json.load(sys.stdin)
    torch.set_num_threads(1)
    model = GraphTemporal(job["weights"], job["graphLayers"])
    window = torch.tensor(job["values"]).view(job["shape"])
    target = torch.tensor(job["target"]).view(-1, job["shape"][3], 3)
    edges = torch.zeros(job["shape"][1], job["shape"][1])
    for i, j in job["edges"]:
        edges[i, j] = 1
    optimiser = torch.optim.Adam(model.parameters(), job["learningRate"], fused=True)

    def step():
        estimate, h, z = model(window, edges, job["recentSamples"])
        squares = ((estimate - target[..., :2]).square() * target[..., 2:]).sum((1, 2))
        loss = (squares + job["consistencyWeight"] * (1 - F.cosine_similarity(h, z))).mean()
        optimiser.zero_grad()
        loss.backward()
        nn.utils.clip_grad_norm_(model.parameters(), 5, foreach=True)
        optimiser.step()
        return loss.item()

    on_cpu = job["clock"] == "cpu"
    now = time.process_time if on_cpu else time.perf_counter

    def step_seconds(duration):
        times, end = [], now() + duration
        while len(times) < 3 or now() < end:
            start = now()
            step()
            times.append(now() - start)
        return times

    loss = step()
    step_seconds(job["seconds"] / 3)
    seconds = (statistics.mean if on_cpu else statistics.median)(step_seconds(job["seconds"]))
    print(json.dumps({"loss": loss, "rate": job["shape"][0] / seconds}))


main()
