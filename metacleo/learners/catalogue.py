"""Every learner, by the name that recipes use."""

from metacleo.learners.boosting import CATBOOST, LIGHTGBM
from metacleo.learners.classic import CLASSIC_LEARNERS
from metacleo.learners.gaussian_process import GAUSSIAN_PROCESS
from metacleo.learners.kernel_ridge import KERNEL_RIDGE
from metacleo.learners.networks.mlp import MLP
from metacleo.learners.rbf_svm import RBF_SVM
from metacleo.learners.ridge import RIDGE
from metacleo.learners.text.text_svm import TEXT_SVM
from metacleo.options import TaskKind
from metacleo.registry import Registry

LEARNERS = Registry(
    "learner",
    "metacleo.learners",
    {
        **CLASSIC_LEARNERS,
        "rbf_svm": RBF_SVM,
        "lightgbm": LIGHTGBM,
        "catboost": CATBOOST,
        "kernel_ridge": KERNEL_RIDGE,
        "gaussian_process": GAUSSIAN_PROCESS,
        "mlp": MLP,
        "ridge": RIDGE,
        "text_svm": TEXT_SVM,
    },
)


def learners_for(task: TaskKind) -> list[str]:
    return [name for name in LEARNERS if task in LEARNERS[name].tasks]
