"""Ways to combine the members' answers: the thesis's twelve, greedy weights and stacking."""

from metacleo.ensembles.fusion.averaging import (
    CosineSimilarity,
    GreedyWeights,
    SimpleAverage,
    SpreadWeights,
)
from metacleo.ensembles.fusion.base import Fusion
from metacleo.ensembles.fusion.neighbors import NearestNeighbors
from metacleo.ensembles.fusion.stacking import LogisticStacking, SignedStacking
from metacleo.ensembles.fusion.templates import DecisionTemplates, DempsterShafer, MaximumLikelihood
from metacleo.ensembles.fusion.voting import (
    BehaviourKnowledgeSpace,
    BordaCount,
    MajorityVote,
    NaiveBayes,
    WeightedVoting,
)
from metacleo.registry import Registry

__all__ = ["FUSIONS", "Fusion", "GreedyWeights"]

FUSIONS: Registry[type[Fusion]] = Registry(
    "fusion method",
    "metacleo.fusions",
    {
        "simple_average": SimpleAverage,
        "macro_majority_vote": MajorityVote,
        # It asks for over half the votes, but a classifier has to answer: the plurality then does.
        "micro_majority_vote": MajorityVote,
        "weighted_voting": WeightedVoting,
        "borda_count": BordaCount,
        "cosine_similarity": CosineSimilarity,
        "behaviour_knowledge_space": BehaviourKnowledgeSpace,
        "naive_bayes": NaiveBayes,
        "decision_templates": DecisionTemplates,
        "dempster_shafer": DempsterShafer,
        "maximum_likelihood": MaximumLikelihood,
        "knn": NearestNeighbors,
        "greedy_weights": GreedyWeights,
        "spread_weights": SpreadWeights,
        "logistic_stacking": LogisticStacking,
        "signed_stacking": SignedStacking,
    },
)
