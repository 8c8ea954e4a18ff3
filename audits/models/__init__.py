from audits.models.audits import Audit, Run
from audits.models.discoveries import Discovery
from audits.models.evidence import Evidence
from audits.models.findings import Finding, FindingEvent
from audits.models.jobs import Job
from audits.models.monitoring import Alert, Delivery, Destination, Schedule, Watch
from audits.models.passwords import TypedPassword
from audits.models.shares import Share
from audits.models.targets import Target
from audits.models.verdicts import Review, StatementReview, Verdict
from audits.models.watched_policies import WatchedPolicy

__all__ = [
    "Alert",
    "Audit",
    "Delivery",
    "Destination",
    "Discovery",
    "Evidence",
    "Finding",
    "FindingEvent",
    "Job",
    "Review",
    "Run",
    "Schedule",
    "Share",
    "StatementReview",
    "Target",
    "TypedPassword",
    "Verdict",
    "Watch",
    "WatchedPolicy",
]
