"""A model as a Gymnasium environment. This module needs Gymnasium 1.0 or later.

One `step` is one decision. A model that both queries and acts takes two, and the first has reward 0.
The horizon and `until` terminate an episode. Rewards are not discounted.

An observation is a MultiDiscrete, whose `cells` the environment names. The first is the phase: 0 before
a query, and 1 before an act. Each of the others is a variable's place in its set, from 1, or 0 if it is
unseen. An action is a Discrete, with the queries first and then the acts, if those can be listed.
"""
import dataclasses
import operator
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any

try:
    import gymnasium
except ModuleNotFoundError as missing:
    missing.add_note("posi.gym needs Gymnasium 1.0 or later: pip install gymnasium")
    raise
import numpy as np
from gymnasium.spaces import Discrete, MultiDiscrete
from gymnasium.vector.utils import batch_space
from numpy.typing import ArrayLike, NDArray

from . import _core, _sources
from ._callbacks import Decision, Pure, pure
from ._caller import current, run
from ._data import Record, Table
from ._objects import CompiledPolicy, Model, Policy, remember

__all__ = ["ID", "Env", "VectorEnv", "make", "make_vec"]

ID = "posi/Model-v0"
"""For `gymnasium.make` and `gymnasium.make_vec`, which pass their keywords on."""

Observation = NDArray[np.int32]


def _whole_numbers(given: ArrayLike, shape: tuple[int, ...], what: str) -> NDArray[np.int64]:
    array = np.asarray(given)
    if array.dtype.kind not in "iu":
        raise TypeError(f"{what} must hold whole numbers, and not {array.dtype}")
    if array.shape != shape:
        raise ValueError(f"{what} must have the shape {shape}, and not {array.shape}")
    return np.ascontiguousarray(array, np.int64)


def _count(value: int, name: str, most: int) -> int:
    if isinstance(value, bool) or not 1 <= operator.index(value) <= most:
        raise ValueError(f"{name} must be from 1 to {most}, not {value}")
    return value


class _Copies:
    """What an environment has whether it is one copy or many."""

    def __init__(self, model: Model | _sources.Source, parameters: dict[str, Any], copies: int,
                 max_steps: int | None, strict: bool, restarts: bool) -> None:
        if parameters.pop("render_mode", None) is not None:
            # Stable-Baselines3 tries one, and goes on without it after a TypeError.
            raise TypeError("posi's environments take no render_mode")
        if "max_episode_steps" in parameters:
            raise TypeError("posi's environments call max_episode_steps `max_steps`")
        if isinstance(model, Model) and parameters:
            raise TypeError(f"unexpected argument {next(iter(parameters))!r}: the model is built already")
        self.model = model if isinstance(model, Model) else _sources.model(model, **parameters)
        limit = 0 if max_steps is None else _count(max_steps, "max_steps", 2**62)
        self._core = run(lambda session:
                         _core.Env(session, self.model._capsule, copies, limit, strict, restarts))
        variables, sizes, action_sizes, queries, acts = self._core.describe()
        self._variables = np.frombuffer(variables, np.int32)
        self._listed = queries + acts
        self._sizes = np.frombuffer(sizes, np.int32)
        self._observation_space: gymnasium.Space[Any] = MultiDiscrete(self._sizes, dtype=np.int32)
        self._action_space: gymnasium.Space[Any] = (
            Discrete(self._listed) if self._listed else MultiDiscrete(np.frombuffer(action_sizes, np.int32)))
        self._action_shape = self._action_space.shape or ()
        observations, rewards, measures, *flags = self._core.outputs()
        self._observations = np.frombuffer(observations, np.int32).reshape(copies, -1)
        self._rewards = np.frombuffer(rewards)
        self._measure_names = self.model.measures
        self._measures = np.frombuffer(measures).reshape(copies, len(self._measure_names))
        self._flags = [np.frombuffer(flag, np.bool_) for flag in flags]
        self._seeded, self._strict = False, strict

    @cached_property
    def cells(self) -> Table:
        """For each cell of an observation, its `name`, `kind`, and the `values` that it stands for."""
        described = _core.variables(self.model._capsule)
        steps = range(int(self._sizes[1]))
        return Table([Record(name="phase", kind="phase", values=["query", "act"]),
                      Record(name="step", kind="step", values=steps),
                      *(Record(name=described[number][0], kind=described[number][1],
                               values=[None, *self.model._set_of(number)])
                        for number in self._variables[2:].tolist())])

    @cached_property
    def choices(self) -> list[Record]:
        """What each listed action chooses: a `query`, or the pick and the actions."""
        return [self._core.choice(current().session, action) for action in range(max(self._listed, 1))]

    def agent(self, policy: Policy, seed: int = 1) -> Callable[[ArrayLike], Any]:
        """A policy as a function from an observation to an action.

        It remembers the episode so far. Give it each observation of one copy in turn, and take its actions.
        """
        if not isinstance(policy, CompiledPolicy):
            given = "one from posi.policy" if isinstance(policy, Policy) else f"a {type(policy).__name__}"
            raise TypeError(f"agent() takes a policy such as solve(m).policy or myopic(m), and not {given}")
        player = run(lambda session: self._core.agent(session, policy._capsule, seed))

        def act(observation: ArrayLike) -> Any:
            row = _whole_numbers(observation, self._observations.shape[1:], "an observation")
            cells = row.clip(-1, 2**31 - 1).astype(np.int32)
            action = np.frombuffer(run(lambda session: self._core.act(session, player, cells)), np.int64)
            return int(action[0]) if self._listed else action

        return act

    def policy(self, function: Callable[[Observation], Any]) -> Policy:
        """A function from an observation to an action, as a policy for `evaluate` and `learn`.

        If it is `posi.pure`, its value can be exact. An illegal action is treated as in `step`, with a
        warning if there was a choice.
        """
        if not callable(function):
            raise TypeError(f"policy() takes a function, and not {type(function).__name__}")

        def act(cells: list[int]) -> Any:
            return function(np.array(cells, np.int32))

        act.__name__ = getattr(function, "__name__", type(function).__name__)
        chooser = Decision(pure(act) if isinstance(function, Pure) else act)
        policy: Policy = run(lambda session: self._core.policy(session.make(chooser)).value())
        remember(policy, _policy_in, (self.model, self._strict, function), {})
        return policy

    def __reduce__(self) -> tuple[Any, ...]:
        raise TypeError("an environment cannot be pickled or copied; pass its model, and make another")


class Env(_Copies, gymnasium.Env[Observation, Any]):
    """One copy of a model. See `make`."""

    def __init__(self, model: Model | _sources.Source, *, max_steps: int | None = None,
                 strict: bool = False, **parameters: Any) -> None:
        super().__init__(model, parameters, 1, max_steps, strict, False)
        self.observation_space = self._observation_space
        self.action_space = self._action_space
        self.spec = dataclasses.replace(
            gymnasium.spec(ID), kwargs={"model": self.model, "max_steps": max_steps, "strict": strict})
        self._observation: Observation = self._observations[0]

    def reset(self, *, seed: int | None = None,
              options: dict[str, Any] | None = None) -> tuple[Observation, dict[str, Any]]:
        """Begin an episode. A `seed` fixes all that nature draws from here on."""
        if options:
            raise ValueError(f"reset() has no option {next(iter(options))!r}")
        if seed is not None or not self._seeded:
            super().reset(seed=seed)
            self._core.seed(0, int(self.np_random.integers(2**63)) if seed is None else seed)
            self._seeded = True
        self._core.reset(None)
        return self._observation.copy(), {}

    def step(self, action: Any) -> tuple[Observation, float, bool, bool, dict[str, Any]]:
        """Make one decision. The info has `illegal`, and the step's `measures` if the model has any."""
        if not self._listed:
            action = _whole_numbers(action, self._action_shape, "an action")
        reward, terminated, truncated, illegal = self._core.step_one(action)
        info: dict[str, Any] = {"illegal": illegal}
        if self._measure_names:
            info["measures"] = dict(zip(self._measure_names, self._measures[0].tolist()))
        return self._observation.copy(), reward, terminated, truncated, info

    def action_masks(self) -> NDArray[np.bool_]:
        """Which actions are legal now. For a MultiDiscrete: cell by cell, the values that some has."""
        return np.frombuffer(self._core.masks(current().session), np.bool_)

    def sample_legal(self) -> Any:
        """A legal action, drawn uniformly."""
        action = np.frombuffer(self._core.sample(), np.int64)
        return int(action[0]) if self._listed else action


class VectorEnv(_Copies, gymnasium.vector.VectorEnv[Observation, Any, NDArray[Any]]):
    """Copies of a model that are stepped together. See `make_vec`."""

    def __init__(self, model: Model | _sources.Source, num_envs: int, *, max_steps: int | None = None,
                 strict: bool = False, **parameters: Any) -> None:
        self.num_envs = int(_count(num_envs, "num_envs", 10**6))
        super().__init__(model, parameters, self.num_envs, max_steps, strict, True)
        self.single_observation_space = self._observation_space
        self.single_action_space = self._action_space
        self.observation_space = batch_space(self._observation_space, self.num_envs)
        self.action_space = batch_space(self._action_space, self.num_envs)
        modes = getattr(gymnasium.vector, "AutoresetMode", None)  # 1.0 has only the one
        self.metadata = {"autoreset_mode": modes.NEXT_STEP} if modes else {}
        self._all = np.ones(self.num_envs, np.bool_)

    def _seeds(self, seed: int | Sequence[int | None] | None) -> list[int | None]:
        seeds = (list(seed) if isinstance(seed, (Sequence, np.ndarray)) else
                 [None if seed is None else operator.index(seed) + i for i in range(self.num_envs)])
        if len(seeds) != self.num_envs or any(own is not None and operator.index(own) < 0 for own in seeds):
            raise ValueError(f"a seed is a whole number from 0, or a list of {self.num_envs}")
        return seeds

    def reset(self, *, seed: int | Sequence[int | None] | None = None,
              options: dict[str, Any] | None = None) -> tuple[Observation, dict[str, Any]]:
        """Begin an episode in every copy, or in those of `options["reset_mask"]`.

        Copy i has the seed `seed + i`, and plays as a single environment with that seed would.
        """
        unknown = set(options or ()) - {"reset_mask"}
        if unknown:
            raise ValueError(f"reset() has no option {unknown.pop()!r}")
        mask = np.asarray((options or {}).get("reset_mask", self._all))
        if mask.dtype != np.bool_ or mask.shape != self._all.shape:
            raise ValueError(f"reset_mask must be {self.num_envs} bools")
        seeds = self._seeds(seed)
        super().reset(seed=None if seeds[0] is None else int(seeds[0]))
        for copy, own in enumerate(seeds):
            if own is not None and mask[copy]:
                self._core.seed(copy, int(own))
            elif not self._seeded:
                self._core.seed(copy, int(self.np_random.integers(2**63)))
        self._seeded = True
        self._core.reset(np.ascontiguousarray(mask))
        return self._observations.copy(), {}

    def step(self, actions: Any) -> tuple[Observation, NDArray[np.float64], NDArray[np.bool_],
                                          NDArray[np.bool_], dict[str, Any]]:
        """Make one decision in each copy. One whose episode had ended ignores its action, and resets."""
        self._core.step(_whole_numbers(actions, (self.num_envs, *self._action_shape), "the actions"))
        terminated, truncated, illegal = self._flags
        info: dict[str, Any] = {"illegal": illegal.copy(), "_illegal": self._all.copy()}
        if self._measure_names:
            info["measures"] = dict(zip(self._measure_names, self._measures.T.copy()))
            info["measures"] |= {f"_{name}": self._all.copy() for name in self._measure_names}
            info["_measures"] = self._all.copy()
        return self._observations.copy(), self._rewards.copy(), terminated.copy(), truncated.copy(), info

    def action_masks(self) -> NDArray[np.bool_]:
        """A row for each copy, as `Env.action_masks` gives it."""
        return np.frombuffer(self._core.masks(current().session), np.bool_).reshape(self.num_envs, -1)

    def sample_legal(self) -> NDArray[np.int64]:
        """A legal action for each copy, drawn uniformly."""
        return np.frombuffer(self._core.sample(), np.int64).reshape(self.num_envs, *self._action_shape)


def _policy_in(model: Model, strict: bool, function: Callable[[Observation], Any]) -> Policy:
    return Env(model, strict=strict).policy(function)


def make(model: Model | _sources.Source, *, max_steps: int | None = None, strict: bool = False,
         **parameters: Any) -> Env:
    """An environment for a model, or for what `posi.model` makes of a source and its parameters.

    `max_steps` truncates an episode after so many calls of `step`. An illegal action is replaced by the
    first legal one and sets `info["illegal"]`; under `strict`, it raises and nothing changes.
    """
    return Env(model, max_steps=max_steps, strict=strict, **parameters)


def make_vec(model: Model | _sources.Source, num_envs: int, *, max_steps: int | None = None,
             strict: bool = False, **parameters: Any) -> VectorEnv:
    """Copies of what `make` gives, stepped together in C."""
    return VectorEnv(model, num_envs, max_steps=max_steps, strict=strict, **parameters)


if ID not in gymnasium.registry:
    gymnasium.register(ID, entry_point="posi.gym:Env", vector_entry_point="posi.gym:VectorEnv")
