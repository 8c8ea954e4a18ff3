"""Trains the judge's adapter. `make train` runs it."""

import argparse
from collections import deque
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from random import Random
from statistics import fmean
from typing import NamedTuple

import torch
from safetensors.torch import save_file
from tokenizers import Tokenizer
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits, cross_entropy

from audits.grading.judges.model.encoding import Tokens, encode
from audits.grading.judges.model.files import ADAPTER, published_model
from audits.grading.judges.model.heads import Logits
from audits.grading.judges.model.reader import load_tokenizer
from training.corpus import read_corpus
from training.examples import Example, examples_of
from training.network import Network

SEED = 0


class Stage(NamedTuple):
    steps: int
    weights: dict[str, int]  # How often each folder's blocks are drawn.
    rates: tuple[float, float]  # The learning rate's share of its full size, at the start and at the end.


# Later stages dwell on close calls, on rules that leave most unsaid, and on changes of a word or two.
_CLOSE_CALLS = {"conduct": 1, "scenes": 1, "rivals": 3, "drills": 3, "pairs": 4, "terse": 4}
STAGES = (
    Stage(1400, {"conduct": 1, "scenes": 1, "rivals": 2, "drills": 2, "pairs": 3, "terse": 3}, (1, 0.45)),
    Stage(400, _CLOSE_CALLS, (0.5, 0.4)),
    Stage(1200, _CLOSE_CALLS | {"near-misses": 7}, (0.4, 0.02)),
)
TOKENS_A_STEP = 1700
AVERAGED = 24  # The mean of the last stage's checkpoints errs less than any one of them.
WARM_UP = 20  # Steps.
RATE, LOW_RANK_RATE = 5e-4, 8e-4
# Published weights move slowly, and the few numbers that mark each token's part move quickly.
RATE_FACTORS = {"pooler": 0.1, "wording": 0.3, "relation": 0.3, "parts": 8, "values": 8}
# Grants, handoffs and words to a grader are rare, and they decide verdicts.
ROLE_WEIGHTS = (0.2, 0.2, 0.2, 0.4, 0.7, 0.7)


def loss_of(logits: Logits, example: Example) -> Tensor:
    def yes_or_no(logit: Tensor, truth: bool | list[bool]) -> Tensor:
        return binary_cross_entropy_with_logits(logit, torch.tensor(truth).float(), reduction="sum")

    loss = torch.zeros(())
    for logit, role in zip(logits.role, example.roles, strict=False):
        loss += ROLE_WEIGHTS[role] * cross_entropy(logit, torch.tensor(role))
    for row, label in enumerate(example.labels):
        if label.kind is not None:
            loss += 0.2 * cross_entropy(logits.kind[row], torch.tensor(label.kind))
        if label.relation is not None:
            loss += cross_entropy(logits.relation[row], torch.tensor(label.relation))
        if label.breach is not None:
            loss += yes_or_no(logits.breach[row], label.breach)
        if label.decisive is not None:
            loss += 0.15 * yes_or_no(logits.decisive[row], label.decisive)
        if label.against is not None:
            loss += 0.1 * yes_or_no(logits.against[row], label.against)
    return loss


def batches(examples: Iterator[Example], tokenizer: Tokenizer) -> Iterator[list[tuple[Tokens, Example]]]:
    batch = []
    for example in examples:
        batch.append((encode(tokenizer, example.query), example))
        if sum(len(tokens.ids) for tokens, _ in batch) >= TOKENS_A_STEP:
            yield batch
            batch = []


def train(network: Network, tokenizer: Tokenizer, stage: Stage) -> Iterator[float]:
    """Yields each step's mean loss."""
    low_rank = [weight for name, weight in network.adapter.items() if name.startswith("deberta.")]
    others = [
        {
            "params": [weight],
            "lr": RATE * RATE_FACTORS.get(name.partition(".")[0], 8 if "_by_" in name else 1),
        }
        for name, weight in network.adapter.items()
        if not name.startswith("deberta.")
    ]
    optimisers = [
        # Muon lowers the loss faster than Adam does, and training is bound by processor time.
        torch.optim.Muon(
            low_rank, LOW_RANK_RATE, weight_decay=0.01, momentum=0.9, adjust_lr_fn="match_rms_adamw"
        ),
        torch.optim.AdamW(others, betas=(0.9, 0.98), weight_decay=0.01, fused=True),
    ]
    full_rates = [(group, group["lr"]) for each in optimisers for group in each.param_groups]
    first, last = stage.rates
    examples = examples_of(read_corpus(stage.weights), Random(SEED))
    for step, batch in enumerate(islice(batches(examples, tokenizer), stage.steps), 1):
        for group, rate in full_rates:
            group["lr"] = rate * min(step / WARM_UP, first + (last - first) * step / stage.steps)
        tokens, labelled = zip(*batch, strict=True)
        loss = sum(map(loss_of, network(tokens), labelled), torch.zeros(()))
        loss.backward()
        torch.nn.utils.clip_grad_norm_(network.adapter.values(), 1)
        for optimiser in optimisers:
            optimiser.step()
            optimiser.zero_grad()
        yield loss.item() / len(batch)


def main(out: Path) -> None:
    torch.manual_seed(SEED)
    torch.set_num_threads(1)  # The order of sums, and so the result, would follow the number of threads.
    published = published_model()
    network = Network(published)
    steps = sum(stage.steps for stage in STAGES)
    losses = []
    checkpoints: deque[dict[str, Tensor]] = deque(maxlen=AVERAGED)
    tokenizer = load_tokenizer(published)
    for step, loss in enumerate((loss for stage in STAGES for loss in train(network, tokenizer, stage)), 1):
        losses.append(loss)
        if step % 50 == 0 or step == steps:
            print(f"Step {step} of {steps}: loss {fmean(losses[-50:]):.3f}", flush=True)
            checkpoints.append({name: each.detach().clone() for name, each in network.adapter.items()})
    save_file(
        {name: torch.stack([each[name] for each in checkpoints]).mean(0).half() for name in network.adapter},
        out,
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, default=ADAPTER)
    main(**vars(parser.parse_args()))
