"""Type aliases for whatever comes in two forms: for classes and for amounts."""

from metacleo.targets.amount_decision import AmountGoal, AmountRule
from metacleo.targets.amount_metrics import AmountScorer
from metacleo.targets.amounts import Amounts
from metacleo.targets.calibration import Calibration, LinearCalibration
from metacleo.targets.classes import Classes
from metacleo.targets.decision import Goal, Rule
from metacleo.targets.metrics import Scorer

type Target = Classes | Amounts
type AnyCalibration = Calibration | LinearCalibration
type AnyGoal = Goal | AmountGoal
type AnyRule = Rule | AmountRule
type AnyScorer = Scorer | AmountScorer
