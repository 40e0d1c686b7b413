"""The two kinds of target, and their parts that stand in for each other."""

from metacleo.targets.amount_decision import AmountGoal, AmountRule
from metacleo.targets.amount_metrics import AmountScorer
from metacleo.targets.amounts import Amounts
from metacleo.targets.calibration import Calibration
from metacleo.targets.classes import Classes
from metacleo.targets.decision import Goal, Rule
from metacleo.targets.linear_calibration import LinearCalibration
from metacleo.targets.metrics import Scorer

type Target = Classes | Amounts
type AnyCalibration = Calibration | LinearCalibration
type AnyGoal = Goal | AmountGoal
type AnyRule = Rule | AmountRule
type AnyScorer = Scorer | AmountScorer
