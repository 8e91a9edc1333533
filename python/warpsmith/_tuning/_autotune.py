"""`autotune`, and what it returns."""

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from typing import Any

from .. import _core, _pickling
from .._errors import CompileError, LaunchError
from .._kernels import _constexpr
from .._kernels._kernel import Kernel
from . import _store, _trials
from ._trials import Outcome

Config = dict[str, Any]
Arrays = Sequence[tuple[str, Sequence[Any]]]
"""The name of the element type, and the shape, of each array of a launch."""


def constants_of(config: Config) -> Config:
    return {name: value for name, value in config.items() if name != "block"}


def _checked(kernel: Kernel, given: Iterable[Mapping[str, Any]]) -> list[Config]:
    """Configs that all have the same names, so that the other arguments mean the same in each."""
    configs = list(given)
    if not configs or not all(isinstance(x, Mapping) and "block" in x for x in configs):
        raise TypeError('configs must be one or more dicts, such as {"block": 256, "TILE": 16}')
    names = dict.fromkeys(name for config in configs for name in config if name != "block")
    defaults = kernel._defaults()
    for name in names:
        if name not in kernel._constexprs.positions:
            raise TypeError(
                f"a config has {name!r}, but {kernel.__name__} has no constexpr parameter of "
                "that name"
            )
        if name not in defaults and not all(name in config for config in configs):
            raise TypeError(f"only some configs have {name!r}, which has no default")
    whole = [
        {"block": x["block"]} | {name: x[name] if name in x else defaults[name] for name in names}
        for x in configs
    ]
    for config in whole:
        for name, value in constants_of(config).items():
            _constexpr.key_of(name, value)
    return whole


class TunedKernel:
    """A kernel that picks its own block and constexpr arguments. See `autotune`.

    Example:
        tuned = ws.autotune(saxpy, [{"block": 1000}], grid=lambda config, *arguments: 1)
        tuned(2.0, x, y)
        print(tuned.config)
    """

    __module__ = "warpsmith"

    def __init__(
        self,
        kernel: Kernel,
        configs: Iterable[Mapping[str, Any]],
        grid: Callable[..., Any],
        verbose: bool = False,
    ) -> None:
        if not isinstance(kernel, Kernel):
            raise TypeError(
                f"autotune takes a function decorated with jit, not {type(kernel).__name__}"
            )
        if not callable(grid):
            raise TypeError("grid must be a function of a config and the arguments")
        self.kernel, self.__name__ = kernel, kernel.__name__
        self._configs, self._grid, self._verbose = _checked(kernel, configs), grid, verbose
        self._known: dict[Hashable, list[Outcome]] = {}
        self._latest: list[Outcome] | None = None

    @property
    def config(self) -> Config | None:
        """The one that the latest call used, if that was chosen by trials."""
        return dict(self._configs[_trials.best_of(self._latest)]) if self._latest else None

    def table(self) -> str:
        """Each config's time in the trials behind the latest call, or why it cannot launch."""
        if self._latest is None:
            return f"{self.__name__} has not been tuned"
        return _trials.table(self._configs, self._latest)

    def __call__(self, *args: object, stream: object = 0, **constants: object) -> None:
        self._launch(args, constants, stream, args)

    def __getitem__(self, config: object) -> None:
        raise LaunchError(
            f"{self.__name__} is tuned, and picks its own grid and block: call it as "
            f"{self.__name__}(...)"
        )

    def __repr__(self) -> str:
        return f"<warpsmith.TunedKernel {self.__name__}>"

    def __reduce__(self) -> tuple[Any, ...]:
        return autotune, (self.kernel, self._configs, _pickling.portable(self._grid), self._verbose)

    def _named(self, config: Config, constants: Config) -> Config:
        if both := sorted(config.keys() & constants.keys()):
            raise TypeError(f"{both[0]!r} is tuned, so a call of {self.__name__} cannot give it")
        return constants_of(config) | constants

    def _subject(self, architecture: str, arrays: Arrays, constants: Config) -> Hashable:
        """What is being tuned, but for the kernel and its configs."""
        free = sorted(constants.keys() - self._configs[0].keys())
        values = tuple(_constexpr.key_of(name, constants[name]) for name in free)
        return architecture, tuple((dtype, len(shape)) for dtype, shape in arrays), values

    @staticmethod
    def _case(device: _core.DeviceProperties, arrays: Arrays) -> Hashable:
        """Extents count as alike up to the next power of two."""
        return device.name, tuple((n - 1).bit_length() for _, shape in arrays for n in shape)

    def _on_disk(self, subject: Hashable) -> object:
        kernel = self.kernel
        options = sorted(kernel._options.items())
        text = kernel._parsed.as_own_text().lines
        return text, kernel._numba_rules, options, self._configs, subject

    def _recall(self, subject: Hashable, case: Hashable | None) -> list[Outcome] | None:
        if (subject, case) not in self._known:
            stored = _store.read(self._on_disk(subject), case, len(self._configs))
            if stored is None or case is None:
                return stored
            self._known[subject, case] = stored
        return self._known[subject, case]

    def _choose_without_trials(
        self, device: _core.DeviceProperties | str, arrays: Arrays, constants: Config
    ) -> Config:
        """For a device; or for an architecture, and arrays of any size."""
        constants = self.kernel._with_defaults(self._named(self._configs[0], constants))
        architecture = device if isinstance(device, str) else device.architecture
        has_sizes = all(isinstance(n, int) for _, shape in arrays for n in shape)
        case = self._case(device, arrays) if has_sizes and not isinstance(device, str) else None
        outcomes = self._recall(self._subject(architecture, arrays, constants), case)
        return dict(self._configs[_trials.best_of(outcomes) if outcomes else 0])

    def _launch(
        self, args: tuple[object, ...], constants: Config, stream: object, shown: Sequence[object]
    ) -> None:
        """`shown` is the arguments as the grid's function is to see them."""
        kernel = self.kernel

        def launch_of(at: int) -> tuple[tuple[object, ...], Config]:
            config = self._configs[at]
            grid = self._grid(dict(config), *shown)
            return (grid, config["block"], stream), self._named(config, constants)

        def launch(outcomes: list[Outcome] | None) -> None:
            subscript, named = launch_of(_trials.best_of(outcomes) if outcomes else 0)
            self._latest = outcomes
            kernel[subscript](*args, **named)

        def trial(at: int) -> float:
            subscript, named = launch_of(at)
            try:
                return _core.milliseconds_of_trial(kernel, subscript, args, named)
            except Exception as error:
                error.add_note(f"This was in a trial of {self._configs[at]}.")
                raise

        named = self._named(self._configs[0], constants)
        device, can_try, arrays = _core.describe_launch(kernel, (1, 1, stream), args, named)
        whole = kernel._completed(args, named)
        given = {name: whole[at] for name, at in kernel._constexprs.positions.items()}
        subject = self._subject(device.properties.architecture, arrays, given)
        case = self._case(device.properties, arrays)
        outcomes = self._recall(subject, case)
        if outcomes or not can_try:
            try:
                return launch(outcomes)
            except (CompileError, LaunchError):
                # The choice was made for other sizes, or before a global was edited.
                if not can_try:
                    raise
        try:
            outcomes = _trials.run(self.__name__, len(self._configs), trial, device.synchronize)
        except MemoryError:
            # There is no room for copies of the arrays.
            return launch(None)
        self._known[subject, case] = outcomes
        _store.write(self._on_disk(subject), case, outcomes)
        if self._verbose:
            print(f"{self.__name__} on {device.label}:\n{_trials.table(self._configs, outcomes)}")
        launch(outcomes)


def autotune(
    kernel: Kernel,
    configs: Iterable[Mapping[str, Any]],
    grid: Callable[..., Any],
    verbose: bool = False,
) -> TunedKernel:
    """Make a function that launches `kernel` with the fastest of `configs`.

    configs: dicts of a "block" and of constexpr arguments.
    grid: gives the grid, from a config and the other arguments.
    verbose: print the table of each tuning.

    Call the result with the other arguments, and perhaps `stream=`. That has the effect of one
    launch. The first call for each device, set of types and rough size runs trials on copies of
    the arrays, and keeps its choice in the disk cache.

    Example:
        configs = [{"block": n} for n in (64, 128, 256)]
        tuned = ws.autotune(square, configs, grid=lambda c, x, out: -(-x.size // c["block"]))
        tuned(x, y)
    """
    return TunedKernel(kernel, configs, grid, verbose)


# Stored pickles name it.
autotune.__module__ = "warpsmith"
