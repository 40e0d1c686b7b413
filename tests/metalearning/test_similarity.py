from itertools import islice

import numpy as np
import pandas as pd
import pytest
from sklearn.neighbors import NearestNeighbors
from sklearn.preprocessing import MinMaxScaler

from metacleo.metalearning.planning.past_results import PastResults
from metacleo.metalearning.planning.planner import Planner
from metacleo.metalearning.ranking import RANKINGS, ranked
from metacleo.metalearning.similarity import guiding_neighbors, thesis_neighbors
from metacleo.profiling.meta_features import THESIS_FEATURES
from metacleo.repository.catalogue import Catalogue
from metacleo.repository.seed import SeedRepository
from metacleo.training.shape import Shape

SEED = SeedRepository()
NEW, *PAST = SEED.tasks("classification")


def test_the_thesis_distance_is_euclidean_after_min_max_scaling():
    profiles = pd.DataFrame([task.profile for task in SEED.tasks("classification")])
    profiles = profiles.filter(THESIS_FEATURES).dropna(axis=1)
    profiles = profiles.loc[:, profiles[1:].nunique() > 1]
    scaled = MinMaxScaler().fit(profiles[1:]).transform(profiles)
    (distances,), (places,) = NearestNeighbors(n_neighbors=3).fit(scaled[1:]).kneighbors(scaled[:1])
    found = list(islice(thesis_neighbors(Catalogue.of(PAST), profiles.iloc[0].to_dict()), 3))
    assert [neighbor.task for neighbor in found] == [PAST[place] for place in places]
    assert [neighbor.distance for neighbor in found] == pytest.approx(distances)


def test_the_tasks_shown_are_those_that_weigh_most_in_the_plan():
    past = PastResults.of(SEED)
    own = past.tasks[0]
    planner = Planner(past, Shape(*past.shapes[0]), own.profile, 60)
    distances = planner.distances()
    shown = list(islice(guiding_neighbors(SEED.catalogue(), own.profile, distances), 5))
    assert (shown[0].task, shown[0].distance) == (own, pytest.approx(0, abs=1e-3))
    assert [neighbor.distance for neighbor in shown] == sorted(distances.values())[:5]


def test_a_family_that_is_left_out_teaches_nothing():
    past_results = PastResults.of(SeedRepository(without_families=[NEW.family]))
    assert NEW.family not in {task.family for task in past_results.tasks}
    assert (
        len(past_results.scoring_gram)
        == len(past_results.tasks)
        < len(SEED.tasks("classification"))
    )


@pytest.mark.parametrize(
    ("ranking", "loss"),
    [
        ("double_fault", "double_fault"),
        ("accuracy", "-accuracy"),
        ("mean", "double_fault - accuracy"),
        ("disagreement", "-disagreement"),
    ],
)
def test_rankings_put_the_best_first(ranking, loss):
    ensembles = ranked(SEED.ensembles(NEW.task_id), RANKINGS[ranking])
    assert np.diff(pd.DataFrame([e.metrics for e in ensembles]).eval(loss)).min() > -1e-9
