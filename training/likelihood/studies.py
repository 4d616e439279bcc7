"""Every study of the likelihood topic."""

from . import ood_study
from .codec import baselines
from .flows import timing_study
from .pixelcnn import classification_study

STUDIES = [baselines.STUDY, timing_study.STUDY, classification_study.STUDY, ood_study.STUDY]
