from sklearn.datasets import load_wine
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

from metacleo import MetaCLEOClassifier, MetaCLEORegressor


@parametrize_with_checks(
    [MetaCLEOClassifier(time_budget=8, n_jobs=1), MetaCLEORegressor(learners=["ridge"], n_jobs=1)]
)
def test_scikit_learn_check(estimator, check):
    check(estimator)


def test_works_in_a_pipeline_under_cross_validation():
    pipeline = make_pipeline(StandardScaler(), MetaCLEOClassifier(time_budget=8))
    assert cross_val_score(pipeline, *load_wine(return_X_y=True), cv=3).mean() > 0.93
