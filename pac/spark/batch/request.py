"""Check the settings of a call, as far as that is possible from the first rows."""

from dataclasses import dataclass
from typing import Self

import pyarrow as pa

from pac.api.mechanism_setup import choose_mechanism
from pac.api.run import RunOptions
from pac.api.sharing import Sharing
from pac.api.whole_log import (
    refuse_unfit_options,
)
from pac.consumers.pseudonyms import refuse_tested_keys
from pac.driver.parallel import check_jobs
from pac.model.errors import InputError
from pac.model.policy import Policy
from pac.spark.batch.columns import Columns


@dataclass(frozen=True, kw_only=True)
class Request:
    """What a call asks for."""

    policy: Policy
    options: RunOptions
    sharing: Sharing
    head: pa.Table
    """The first rows, with all columns."""
    columns: Columns

    @classmethod
    def of(
        cls,
        head: pa.Table,
        policy: Policy,
        options: RunOptions,
        sharing: Sharing,
        order: str | None,
    ) -> Self:
        check_jobs(options.jobs)
        name, mechanism = choose_mechanism(options.mechanism, policy)
        if mechanism.whole_log:
            keeps_columns = bool(options.keep) or options.keep_all
            refuse_unfit_options(name, keeps_columns=keeps_columns, has_ledger=False)
        for name in (name for name, consumer in policy.consumers.items() if consumer.encrypt):
            raise InputError(
                f"{name} has `encrypt`, but Spark would write its rows unencrypted; leave it out "
                "with consumers=[...], or take `encrypt` out and encrypt the files yourself"
            )
        columns = Columns.of(head, policy, options, order)
        refuse_tested_keys(policy, columns.roles)
        return cls(policy=policy, options=options, sharing=sharing, head=head, columns=columns)
