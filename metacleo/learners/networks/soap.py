"""SOAP (Vyas et al. 2024): Adam on each matrix in the principal axes of its gradients."""

import numpy as np

_WIDEST = 256  # a longer side keeps its own axes
_STEPS_PER_SAMPLE = 2
_STEPS_PER_TURN = 30
_MEMORY = 0.97


class GradientAxes:
    """Of one matrix, which lies at `place` in the flat array of parameters."""

    def __init__(self, place: slice, shape: tuple[int, int]) -> None:
        self._place, self._shape = place, shape
        sides = [side for side, size in enumerate(shape) if 1 < size <= _WIDEST]
        self._axes = {side: np.eye(shape[side], dtype=np.float32) for side in sides}
        self._moments = {side: np.zeros_like(axes) for side, axes in self._axes.items()}

    def follow(self, step: int, gradient: np.ndarray, momentum: np.ndarray) -> None:
        """Learns from the gradient, and now and then turns the axes and the momentum with them."""
        if step % _STEPS_PER_SAMPLE == 0:
            matrix = gradient[self._place].reshape(self._shape)
            for side, moments in self._moments.items():
                moments *= _MEMORY
                moments += matrix.T @ matrix if side else matrix @ matrix.T
        if step % _STEPS_PER_TURN == 10:
            self.leave(momentum)
            self._axes = {side: np.linalg.eigh(m)[1] for side, m in self._moments.items()}
            self.enter(momentum)

    def enter(self, flat: np.ndarray) -> None:
        matrix = flat[self._place].reshape(self._shape)
        for side, axes in self._axes.items():
            matrix = matrix @ axes if side else axes.T @ matrix
        flat[self._place] = matrix.ravel()

    def leave(self, flat: np.ndarray) -> None:
        matrix = flat[self._place].reshape(self._shape)
        for side, axes in self._axes.items():
            matrix = matrix @ axes.T if side else axes @ matrix
        flat[self._place] = matrix.ravel()
