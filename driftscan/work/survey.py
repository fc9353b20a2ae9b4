"""Gathers what the fleet page shows, for the covered traces."""

from driftscan.fleet.advice import advised
from driftscan.fleet.changes import over_time
from driftscan.fleet.rates import stats
from driftscan.store import fleet
from driftscan.store.database import Database
from driftscan.store.queries import Row


def survey(database: Database) -> Row:
    return stats(fleet.counts(database)) | {
        "changes": over_time(fleet.history(database)),
        "replay": advised(fleet.replay(database)),
    }
