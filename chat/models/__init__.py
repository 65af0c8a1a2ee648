# ruff: noqa: F401
from chat.models.answers import Answer, AnswerEvent, AnswerSource, Citation, Notice
from chat.models.attachments import Attachment
from chat.models.calibrations import Calibration, CalibrationExample, CalibrationRun
from chat.models.conversations import Conversation, Turn
from chat.models.dependencies import AnswerDependency, CaseDependency, VerdictDependency, VerifiedDependency
from chat.models.evaluation import EvalCase, EvalResult, EvalRun, EvalSet
from chat.models.grids import Grid, GridCell, GridRow, GridTemplate
from chat.models.health import ComparedExtraction, Contradiction, DocumentPair, GapQuestion, HealthMail, Referral
from chat.models.reviews import Evidence, Feedback, Review, ReviewSearchHit, Verdict, VerifiedAnswer
from chat.models.suggestions import Suggestion, SuggestionDependency
