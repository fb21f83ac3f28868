"""Say where each public name is defined. `pac` reads these lines to load one name at a time."""

from pac.active.consumer import Consumer
from pac.active.consuming import Consumption, consume
from pac.api.auditing import audit
from pac.api.checking import check, verify
from pac.api.counting import match
from pac.api.mining import mine
from pac.api.protecting import Release, protect
from pac.api.run_result import RunResult
from pac.consumers.encryption import decrypt, encrypt
from pac.io.files import read, write
from pac.live.filter import Filter
from pac.matching.view import Match, View
from pac.model.attack import Attack, Examples, Knowledge, Suspect, Windows, attack
from pac.model.data import Data, Dataset, dataset
from pac.model.errors import EditError, InputError, RejectedError, RuleError, SolverError
from pac.model.keys import keygen
from pac.model.measure import measure
from pac.model.pattern import Pattern
from pac.model.plugin import Decide, Edit, Mechanism, Step, mechanism
from pac.model.policy import Policy
from pac.model.stream import Event, Stream
from pac.model.tick_policy import TickPolicy
