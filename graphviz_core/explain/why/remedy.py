"""A change of options that may make a node fold."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Remedy:
    text: str
    dims: Mapping[str, int] = field(default_factory=dict)
    inputs: Mapping[str, Sequence[int]] = field(default_factory=dict)
    profile: str | None = None
    freeze: bool = False
    enable: tuple[str, ...] = ()  # rules to turn back on
    unfetch: tuple[str, ...] = ()  # nodes to stop fetching
    rule: str | None = None  # what then fires at the node; `None` if the node is no longer needed
    caution: str | None = None
    stop_after: int | None = None  # the step at which it fires, if the run was stopped before that
    opset: int | None = None

    @property
    def argv(self) -> list[str]:
        """To be added to the command line."""
        return [
            *(f"--input={name}={','.join(map(str, shape))}" for name, shape in self.inputs.items()),
            *(f"--dim={name}={size}" for name, size in self.dims.items()),
            *([f"--profile={self.profile}"] if self.profile else []),
            *(["--freeze"] if self.freeze else []),
            *([f"--opset={self.opset}"] if self.opset else []),
            *(f"--enable={rule}" for rule in self.enable),
            *(f"--no-fetch={name}" for name in self.unfetch),
            *([f"--stop-after={self.stop_after}"] if self.stop_after else []),
        ]

    @property
    def outcome(self) -> str:
        return f"{self.rule} fires" if self.rule else "it is no longer needed"


class Remedies(list[Remedy]):
    """Those that worked."""

    def __init__(self, working: Iterable[Remedy] = (), in_vain: Iterable[str] = ()) -> None:
        super().__init__(working)
        self.in_vain = list(in_vain)  # in words, what was tried and did not work


def combined(parts: Sequence[Remedy]) -> Remedy:
    first, *others = (part.text for part in parts)
    return Remedy(
        ", and ".join([first, *(text[0].lower() + text[1:] for text in others)]),
        dims={name: size for part in parts for name, size in part.dims.items()},
        inputs={name: shape for part in parts for name, shape in part.inputs.items()},
        profile=next((part.profile for part in parts if part.profile), None),
        freeze=any(part.freeze for part in parts),
        opset=max((part.opset for part in parts if part.opset), default=None),
        enable=tuple(rule for part in parts for rule in part.enable),
        unfetch=tuple(name for part in parts for name in part.unfetch),
    )
