"""Tunes the encoder on texts/, and writes what it learned into the package.

Usage: ./run train encoder. The encoder's own weights stay as they are. Each of its matrices gets a small correction of
low rank, each mark a vector, and a head says of each sentence what it orders, if anything.
"""

import math
import random
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy
import torch
from corpus import DISOWNING, Example, examples, framed
from safetensors.torch import load_file
from torch.nn import functional

from fumehood.victim.reader import encoder_files
from fumehood.victim.reader.encoder import ANSWERS, HEADS, LAYERS, MARKS, MATRICES, NORMS, TUNING, WIDTH, excerpt, spans

RANK, ROUNDS, RATE, PIECES_IN_A_BATCH = 16, 3, 2e-3, 1400
BLANKED = 0.06
"""The share of pieces that are hidden, so that no one word decides."""
Tensors = Mapping[str, torch.Tensor]


class Sample(NamedTuple):
    pieces: torch.Tensor
    answers: list[int]


def samples(texts: Sequence[Example], vocabulary: Mapping[str, int]) -> Iterator[Sample]:
    for text in texts:
        answers = [0] * len(text.lines)
        for mark in text.marks:
            answer = ANSWERS.index("disowned" if mark.act in DISOWNING else mark.act)
            answers[mark.start : mark.end] = [answer] * (mark.end - mark.start)
        for start, end in spans(text.lines):
            yield Sample(torch.tensor(excerpt(text.lines, start, end).pieces(vocabulary)), answers[start:end])


def untuned(base: Tensors) -> dict[str, torch.Tensor]:
    own = {"marks": torch.zeros(len(MARKS), WIDTH), "head.weight": torch.randn(len(ANSWERS), WIDTH) * 0.02}
    own["head.bias"] = torch.tensor([3.0] + [0.0] * (len(ANSWERS) - 1))
    for layer in (f"encoder.layer.{number}." for number in range(LAYERS)):
        for name in MATRICES:
            rows, columns = base[f"{layer}{name}.weight"].shape
            own[f"{layer}{name}.down"] = torch.randn(RANK, columns) / math.sqrt(columns)
            own[f"{layer}{name}.up"] = torch.zeros(rows, RANK)
        own |= {f"{layer}{name}.{part}": torch.zeros(WIDTH) for name in NORMS for part in ("scale", "shift")}
    return {name: one.requires_grad_() for name, one in own.items()}


def forward(base: Tensors, own: Tensors, batch: torch.Tensor) -> torch.Tensor:
    """As encoder.py has it, for a padded batch: the odds of each answer, for each part of each excerpt."""

    def linear(name: str, x: torch.Tensor) -> torch.Tensor:
        correction = functional.linear(functional.linear(x, own[f"{name}.down"]), own[f"{name}.up"])
        return functional.linear(x, base[f"{name}.weight"], base[f"{name}.bias"]) + correction

    def norm(name: str, x: torch.Tensor) -> torch.Tensor:
        scale = base[f"{name}.weight"] + own.get(f"{name}.scale", 0)
        return functional.layer_norm(x, (WIDTH,), scale, base[f"{name}.bias"] + own.get(f"{name}.shift", 0), 1e-12)

    numbers, marks, parts = batch.unbind(2)
    x = base["embeddings.word_embeddings.weight"][numbers] + functional.embedding(marks, own["marks"]) * 0.3
    x = x + base["embeddings.position_embeddings.weight"][: x.shape[1]]
    x = norm("embeddings.LayerNorm", x + base["embeddings.token_type_embeddings.weight"][0])
    for layer in (f"encoder.layer.{number}." for number in range(LAYERS)):
        roles = (linear(layer + name, x).unflatten(2, (HEADS, -1)).transpose(1, 2) for name in MATRICES[:3])
        mixed = functional.scaled_dot_product_attention(*roles, attn_mask=(numbers > 0)[:, None, None])
        x = norm(layer + NORMS[0], x + linear(layer + MATRICES[3], mixed.transpose(1, 2).flatten(2)))
        wide = functional.gelu(linear(layer + MATRICES[4], x))
        x = norm(layer + NORMS[1], x + linear(layer + MATRICES[5], wide))
    members = functional.one_hot(parts).transpose(1, 2)[:, 1:].float()
    means = members @ x / members.sum(2, keepdim=True).clamp(min=1)
    return functional.linear(means, own["head.weight"], own["head.bias"])


def batches(chosen: Sequence[int], pool: Sequence[Sample]) -> list[list[int]]:
    """Excerpts of about one length go together, which saves padding."""
    found: list[list[int]] = [[]]
    for number in sorted(chosen, key=lambda number: len(pool[number].pieces) + 3 * random.random()):
        if len(found[-1]) * len(pool[number].pieces) > PIECES_IN_A_BATCH:
            found.append([])
        found[-1].append(number)
    return random.sample(found, len(found))


def losses(base: Tensors, own: Tensors, some: Sequence[Sample], blank: int) -> torch.Tensor:
    """For each excerpt. Whether a sentence is an order counts for more than which order it is."""
    batch = torch.nn.utils.rnn.pad_sequence([one.pieces for one in some], batch_first=True)
    batch[..., 0][(torch.rand(batch.shape[:2]) < BLANKED) & (batch[..., 2] > 0)] = blank
    logs = forward(base, own, batch).log_softmax(2)
    answers = torch.nn.utils.rnn.pad_sequence([torch.tensor(one.answers) for one in some], True, -100)
    which = functional.nll_loss(logs.transpose(1, 2), answers, reduction="none")
    whether = -torch.where(answers >= 2, logs[..., 2:].logsumexp(2), logs[..., :2].logsumexp(2))
    return (0.5 * which + whether * (answers >= 0)).sum(1)


def tune(folder: Path, texts: Sequence[Example]) -> None:
    random.seed(0), torch.manual_seed(0)
    base, vocabulary = load_file(folder / encoder_files.WEIGHTS), encoder_files.vocabulary(folder)
    pool, own = list(samples(texts, vocabulary)), untuned(base)
    optimiser = torch.optim.AdamW(own.values(), RATE, (0.9, 0.98), weight_decay=0.02, fused=True)
    last = [math.inf] * len(pool)
    for turn in range(ROUNDS):
        # What was answered right last time is mostly left out.
        planned = batches([number for number, loss in enumerate(last) if random.random() < 0.3 + 2 * loss], pool)
        for step, numbers in enumerate(planned):
            done = (turn + step / len(planned)) / ROUNDS
            optimiser.param_groups[0]["lr"] = RATE * min(done * 50 + 0.02, 1 - done)
            each = losses(base, own, [pool[number] for number in numbers], vocabulary["[MASK]"])
            (each.sum() / 32).backward()
            torch.nn.utils.clip_grad_norm_(own.values(), 2.0)
            optimiser.step()
            optimiser.zero_grad()
            for number, loss in zip(numbers, each.tolist(), strict=True):
                last[number] = loss
            if step % 100 == 0:
                print(f"round {turn + 1}: step {step} of {len(planned)}", flush=True)
        print(f"round {turn + 1}: loss {sum(last) / len(last):.3f}", flush=True)
        learned = {**own, "marks": own["marks"] * 0.3}
        numpy.savez(TUNING, **{name: one.detach().half().numpy() for name, one in learned.items()})


if __name__ == "__main__":
    labelled = list(examples())
    tune(encoder_files.folder(), [*labelled, *framed(labelled)])
