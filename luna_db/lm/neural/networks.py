"""The kinds of network. They differ only in how a vector is made from the tokens so far.

B is the number of texts, T of tokens and W of a vector's places. A core takes B × T × W, and gives the same and a
memory, whose first axis is B. Reading a text in parts, with that memory, gives what reading it whole does.
"""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from luna_db.recipe import HEAD_WIDTH, Recipe

Memory = Tensor | None


class FeedForward(nn.Module):
    """The last few embeddings, side by side, into a tanh layer (Bengio and others, 2003)."""

    def __init__(self, recipe: Recipe) -> None:
        super().__init__()
        self.context, width = recipe.context, recipe.width
        sizes = [self.context * width] + [width] * (recipe.layers - 1)
        self.layers = nn.Sequential(*(part for size in sizes for part in (nn.Linear(size, width), nn.Tanh())))

    def forward(self, x: Tensor, memory: Memory) -> tuple[Tensor, Tensor]:
        before = x.new_zeros(len(x), self.context - 1, x.shape[2]) if memory is None else memory
        seen, length = torch.cat([before, x], 1), x.shape[1]
        windows = torch.cat([seen[:, start : start + length] for start in range(self.context)], 2)
        return self.layers(windows), seen[:, length:]


class Recurrent(nn.Module):
    """hₜ = tanh(Wₓeₜ + Wₕhₜ₋₁ + b) (Mikolov, 2010).

    Left to itself it learns to forget. So in a quarter of the rows Wₕ is fixed to the identity, and Wₓ and b are
    scaled down: those units change slowly, and a gradient reaches far back through them.
    """

    def __init__(self, recipe: Recipe) -> None:
        super().__init__()
        width, self.slow = recipe.width, recipe.width // 4
        self.inputs = nn.ModuleList(nn.Linear(width, width) for _ in range(recipe.layers))
        self.loops = nn.ParameterList(nn.Linear(width, width - self.slow).weight for _ in range(recipe.layers))

    def forward(self, x: Tensor, memory: Memory) -> tuple[Tensor, Tensor]:
        width, lasts = x.shape[2], []
        scale = torch.where(torch.arange(width, device=x.device) < self.slow, 0.1, 1.0)
        for layer, (linear, loop) in enumerate(zip(self.inputs, self.loops, strict=True)):
            w_h = torch.cat([torch.eye(self.slow, width, device=x.device), loop]).T
            h = x.new_zeros(len(x), width) if memory is None else memory[:, layer]
            x = torch.stack([h := torch.addmm(drive, h, w_h).tanh() for drive in (scale * linear(x)).unbind(1)], 1)
            lasts.append(h)
        return x, torch.stack(lasts, 1)


class Lstm(nn.Module):
    """The same with gates, by which it learns what to keep. They start with a range of memories, short to long."""

    def __init__(self, recipe: Recipe) -> None:
        super().__init__()
        self.lstm = nn.LSTM(recipe.width, recipe.width, recipe.layers, batch_first=True)
        keep = torch.linspace(-2, 4, recipe.width)
        for layer in range(recipe.layers):
            getattr(self.lstm, f"bias_ih_l{layer}").data[: 2 * recipe.width] = torch.cat([-keep.relu(), keep])

    def forward(self, x: Tensor, memory: Memory) -> tuple[Tensor, Tensor]:
        if memory is not None and x.shape[1] == self.lstm.num_layers == 1:  # the module would repack its weights
            cell: Any = self.lstm.all_weights[0]
            last = torch.lstm_cell(x[:, 0], memory.unbind(1), *cell)
            return last[0][:, None], torch.stack(last, 1)
        x, last = self.lstm(x, None if memory is None else memory.transpose(0, 1).contiguous().chunk(2))
        return x, torch.cat(last).transpose(0, 1)


class Transformer(nn.Module):
    """Each token attends to the last few. In place of positions, each head has its own penalty on distance (ALiBi)."""

    def __init__(self, recipe: Recipe) -> None:
        super().__init__()
        self.context, self.heads = recipe.context, recipe.width // HEAD_WIDTH
        self.blocks = nn.ModuleList(_Block(recipe.width) for _ in range(recipe.layers))
        self.norm = nn.LayerNorm(recipe.width)

    def forward(self, x: Tensor, memory: Memory) -> tuple[Tensor, Tensor]:
        earlier = 0 if memory is None else memory.shape[-2]
        places = torch.arange(earlier + x.shape[1], device=x.device)
        distance = places[earlier:, None] - places
        slopes = 2 ** torch.linspace(0, -7, self.heads + 1, device=x.device)[:-1, None, None]
        penalty = (-slopes * distance).masked_fill((distance < 0) | (distance >= self.context), -torch.inf)
        kept = []
        for layer, block in enumerate(self.blocks):
            x, seen = block(x, None if memory is None else memory[:, layer], penalty[None])
            kept.append(seen.detach()[..., max(len(places) - self.context + 1, 0) :, :])
        return self.norm(x), torch.stack(kept, 1)


class _Block(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.project = nn.Sequential(nn.LayerNorm(width), nn.Linear(width, 3 * width))
        self.merge = nn.Linear(width, width)
        self.think = nn.Sequential(
            nn.LayerNorm(width), nn.Linear(width, 2 * width), nn.GELU(), nn.Linear(2 * width, width)
        )

    def forward(self, x: Tensor, memory: Memory, penalty: Tensor) -> tuple[Tensor, Tensor]:
        # B × (query, key, value) × heads × T × HEAD_WIDTH
        query, seen = self.project(x).unflatten(2, (3, -1, HEAD_WIDTH)).permute(0, 2, 3, 1, 4).split([1, 2], 1)
        seen = seen if memory is None else torch.cat([memory, seen], 3)
        keys, values = seen.unbind(1)
        attended = functional.scaled_dot_product_attention(query.squeeze(1), keys, values, attn_mask=penalty)
        x = x + self.merge(attended.transpose(1, 2).flatten(2))
        return x + self.think(x), seen


CORES = {"nnlm": FeedForward, "rnn": Recurrent, "lstm": Lstm, "gpt": Transformer, "elmo": Lstm}


class Network(nn.Module):
    """A core between an embedding and a softmax, which share their weights.

    ELMo has a `twin` that reads from right to left, and shares those weights too (Peters and others, 2018).
    """

    def __init__(self, recipe: Recipe, classes: int, twin_of: "Network | None" = None) -> None:
        super().__init__()
        self.embedding: Tensor = (
            twin_of.embedding if twin_of else nn.Parameter(0.05 * torch.randn(classes, recipe.width))
        )
        self.norm = nn.LayerNorm(recipe.width)
        self.core = CORES[recipe.kind](recipe)
        self.output = nn.Linear(recipe.width, recipe.width, bias=False)
        self.bias: Tensor = twin_of.bias if twin_of else nn.Parameter(torch.zeros(classes))
        self.twin = Network(recipe, classes, self) if recipe.kind == "elmo" and not twin_of else None
        self.dropout = 0.0

    @property
    def device(self) -> torch.device:
        return self.bias.device

    def read(self, ids: Tensor, memory: Memory, last: int) -> tuple[Tensor, Tensor]:
        x, after = self.core(self._dropped(self.norm(functional.embedding(ids, self.embedding))), memory)
        return self.output(self._dropped(x[:, -last:])), after.detach()

    def select(self, memory: Tensor, lanes: Tensor) -> Tensor:
        return memory.index_select(0, lanes)

    def _dropped(self, x: Tensor) -> Tensor:
        """Dropout. On a CPU, torch's own takes several times as long to draw its mask."""
        if not (self.training and self.dropout):
            return x
        draws = torch.empty(-(-x.numel() // 8), dtype=torch.int64, device=x.device).random_(-(2**63), None)
        least = min(round(256 * self.dropout), 255)
        return x * (draws.view(torch.uint8)[: x.numel()].view(x.shape) >= least).to(x.dtype).mul_(256 / (256 - least))

    def logits(self, vectors: Tensor, among: Tensor | None = None) -> Tensor:
        """For every class, or for some."""
        if among is None:
            return functional.linear(vectors, self.embedding, self.bias)
        return functional.linear(vectors, functional.embedding(among, self.embedding), self.bias.index_select(0, among))
