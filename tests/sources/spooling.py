import pandas as pd

from metacleo.sources.streaming.batches import batches
from metacleo.sources.streaming.spool import Spool, with_kept


def spooled(work, source, keep=()):
    """The columns `keep`, beside what `work` makes of each part of the source."""
    spool = Spool()
    for table in batches(source, {}):
        spool.add(with_kept(work(table.frame), table, keep))
    return spool


def whole(work, source, keep=()):
    return pd.concat(spooled(work, source, keep))
