"""The general meta-features: counts, taken from the whole table."""

import numpy as np

from metacleo.profiling.sample import Sample, ratio, summarised


def general(sample: Sample) -> dict[str, float]:
    table = sample.whole_table
    rows, numbers, categories = len(table), table.numbers.shape[1], table.codes.shape[1]
    counts = np.bincount(sample.whole_y)
    counts = counts[counts > 0]
    return {
        "attr_to_inst": table.width / rows,
        "cat_to_num": ratio(categories, numbers),
        **summarised("freq_class", counts / rows),
        "inst_to_attr": ratio(rows, table.width),
        "nr_attr": table.width,
        "nr_bin": _two_valued_columns(table.numbers) + table.levels.count(2),
        "nr_cat": categories,
        "nr_class": len(counts),
        "nr_inst": rows,
        "nr_num": numbers,
        "num_to_cat": ratio(numbers, categories),
    }


def _two_valued_columns(numbers: np.ndarray) -> int:
    # The first rows rule out most columns, which spares a tall table a full pass.
    candidates = numbers[:, ~_has_third_value(numbers[:100])]
    varies = np.fmin.reduce(candidates) < np.fmax.reduce(candidates)
    return int(np.sum(varies & ~_has_third_value(candidates)))


def _has_third_value(numbers: np.ndarray) -> np.ndarray:
    return ((numbers > np.fmin.reduce(numbers)) & (numbers < np.fmax.reduce(numbers))).any(axis=0)
