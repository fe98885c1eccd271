"""The training loop. It knows nothing of any one model or loss."""

import logging
import math
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import torch
from accelerate import Accelerator
from accelerate.state import AcceleratorState
from transformers import get_constant_schedule, get_linear_schedule_with_warmup

from relgrid.arrays import Array
from relgrid.errors import RelgridError
from relgrid.runtime.hardware import Hardware
from relgrid.runtime.progress import progress_bar
from relgrid.settings.training import TrainSettings
from relgrid.training.data.pairs import Pairs
from relgrid.training.layers.classifier import Classifier
from relgrid.training.run.checkpoint import Progress, Weights, load_checkpoint, save_checkpoint
from relgrid.training.run.objective import Objective

WARM_UP, MAX_GRADIENT_NORM = 0.06, 1.0
log = logging.getLogger("relgrid")


class Loop:
    """The seed and the step decide each batch and its dropout, so a resumed run ends the same."""

    def __init__(
        self, model: Classifier, objective: Objective, settings: TrainSettings, hardware: Hardware
    ) -> None:
        self.model, self.objective = model, objective
        self.settings, self.hardware = settings, hardware
        self.weights: Weights = {n: p for n, p in model.named_parameters() if p.requires_grad}
        self.optimizer = self._optimizer()
        # Accelerate keeps its first precision for the whole process; Trainer resets it likewise.
        AcceleratorState._reset_state(reset_partial_state=True)
        self.accelerator = Accelerator(
            cpu=hardware.device.type == "cpu",
            device_placement=False,
            mixed_precision={torch.float16: "fp16", torch.bfloat16: "bf16", None: "no"}[
                hardware.half
            ],
        )
        self.stepper = self.accelerator.prepare(self.optimizer)

    def fit(
        self, pairs: Pairs, dev_score: Callable[[], float] | None, checkpoint: Path | None
    ) -> Progress:
        """Train, and leave the model with the weights of its best epoch."""
        settings, scaler = self.settings, self.accelerator.scaler
        steps = math.ceil(pairs.items / settings.batch_size)
        progress = Progress()
        best: Weights = {}
        resumes = checkpoint and checkpoint.exists()
        if checkpoint and resumes:
            progress, weights, best = load_checkpoint(checkpoint, self.optimizer)
            self.model.load_state_dict(weights, strict=False)
            if scaler and progress.scaler:
                scaler.load_state_dict(progress.scaler)
            log.info("Resuming after step %d of %d.", progress.step, steps * settings.epochs)
        schedule = self._schedule(steps * settings.epochs, progress.step)
        saved = time.monotonic()

        def save() -> None:
            nonlocal saved
            progress.scaler = scaler.state_dict() if scaler else {}
            if checkpoint:
                save_checkpoint(checkpoint, progress, self.weights, best, self.optimizer)
            saved = time.monotonic()

        def close(epoch: int) -> None:
            loss = progress.loss / pairs.items if epoch else None
            dev = dev_score() if dev_score else None
            progress.history.append({"epoch": epoch, "loss": loss, "dev": dev})
            progress.loss = 0
            figures = [] if loss is None else [f"loss {loss:.3f}"]
            figures += [] if dev is None else [f"dev {dev:.2%}"]
            log.info("Epoch %d of %d: %s", epoch, settings.epochs, ", ".join(figures))
            if dev is not None and progress.best_epoch() == epoch:
                best.update({n: w.detach().to("cpu", copy=True) for n, w in self.weights.items()})

        starts_trained = self.model.backbone and self.model.backbone.keeps_head
        if starts_trained and dev_score and settings.epochs and not resumes:
            close(0)
        for epoch in range(progress.step // steps + 1, settings.epochs + 1):
            if dev_score and epoch - 1 - progress.best_epoch() >= settings.patience:
                break
            self.model.train()
            batches = pairs.shuffled_batches(settings.batch_size, (settings.seed, epoch))
            with progress_bar(f"epoch {epoch}", steps) as show:
                for number in range(progress.step % steps, steps):
                    if time.monotonic() - saved >= 60 * settings.checkpoint_minutes:
                        save()
                    progress.loss += self._update(pairs, batches[number], progress.step)
                    schedule.step()
                    progress.step += 1
                    show(number + 1)
            close(epoch)
            save()
        self.model.load_state_dict(best, strict=False)
        return progress

    def _update(self, pairs: Pairs, batch: Array, step: int) -> float:
        """Take one step, and return the summed loss."""
        torch.manual_seed(
            int(np.random.SeedSequence((self.settings.seed, step)).generate_state(1)[0])
        )
        place, total = self.hardware.place, 0.0
        for items in np.array_split(batch, min(len(batch), self.settings.micro_batches)):
            places = pairs.places(items)
            with self.hardware.autocast():
                logits = self.model(place(pairs.inputs(places))).logits
            targets = place(self.objective.targets(pairs.examples(places)))
            loss = self.objective.loss(logits.float(), targets)
            self.accelerator.backward(loss / len(batch))
            total += loss.item()
        if not math.isfinite(total):
            raise RelgridError(
                f"The loss is not a number at step {step + 1}. Train again with a lower "
                "--backbone-rate or --learning-rate, or with --precision float32."
            )
        self.accelerator.clip_grad_norm_(self.weights.values(), MAX_GRADIENT_NORM)
        self.stepper.step()
        self.stepper.zero_grad()
        return total

    def _optimizer(self) -> torch.optim.Optimizer:
        settings, backbone = self.settings, self.model.backbone
        pretrained = backbone.pretrained() if backbone else set()
        groups = [
            {
                "params": [p for p in self.weights.values() if (p in pretrained) == is_pretrained],
                "lr": rate,
                "initial_lr": rate,
            }
            for is_pretrained, rate in (
                (True, settings.backbone_rate),
                (False, settings.learning_rate),
            )
        ]
        if settings.optimizer == "adagrad":
            return torch.optim.Adagrad(groups)
        return torch.optim.AdamW(groups, fused=True)

    def _schedule(self, steps: int, done: int) -> torch.optim.lr_scheduler.LRScheduler:
        if self.settings.optimizer == "adagrad":
            return get_constant_schedule(self.optimizer, done - 1)
        return get_linear_schedule_with_warmup(
            self.optimizer, int(WARM_UP * steps), steps, done - 1
        )
