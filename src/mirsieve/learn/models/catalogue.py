"""The models, by the names that options use."""

from mirsieve.core.errors import InputError
from mirsieve.core.wording import closest
from mirsieve.learn.models.base import Model
from mirsieve.learn.models.external import Classifier, external
from mirsieve.learn.models.guided import GUIDED_LDA
from mirsieve.learn.models.lda import LDA
from mirsieve.learn.models.logistic import ELASTIC_NET, LASSO, LOGISTIC
from mirsieve.learn.models.qda import QDA
from mirsieve.learn.models.svm import LINEAR_SVM, RBF_SVM

# A tie between models goes to the earlier one.
MODELS: dict[str, Model] = {
    "guided-lda": GUIDED_LDA,
    "lda": LDA,
    "logistic": LOGISTIC,
    "lasso": LASSO,
    "elastic-net": ELASTIC_NET,
    "linear-svm": LINEAR_SVM,
    "qda": QDA,
    "svm": RBF_SVM,
}

ModelChoice = str | Model | Classifier


def find_model(choice: ModelChoice) -> Model:
    """The model for a name or a scikit-learn classifier."""
    if isinstance(choice, Model):
        return choice
    if not isinstance(choice, str) and hasattr(choice, "fit"):
        return external(choice)
    if (model := MODELS.get(str(choice).lower())) is None:
        raise InputError(f"There is no model {choice!r}. {closest(str(choice), MODELS)}")
    return model
