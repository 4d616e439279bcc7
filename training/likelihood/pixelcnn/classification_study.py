"""Generative classification: each image gets the class that maximizes p(image | class)."""

from collections import Counter

from zoo.tasks import PixelCNN

from ...data.images import MNIST
from ...reporting.study import Study, StudyContext, Table


def compute_confusion_tables(context: StudyContext) -> dict[str, Table]:
    """Return the nonzero cells of the confusion matrix on the MNIST test split."""
    images, labels = MNIST.load_test_split(context.store)
    model = context.load_model("pixelcnn-gated-mnist", PixelCNN)
    predictions = model.class_log_probs(images).argmax(1)
    counts = Counter(zip(labels, predictions, strict=True))
    rows = [
        {"digit": label, "chosen": prediction, "images": image_count}
        for (label, prediction), image_count in sorted(counts.items())
    ]
    return {"confusions": rows}


STUDY = Study(
    "choosing",
    "Each MNIST test digit is assigned the class under which pixelcnn-gated-mnist gives it the "
    "highest likelihood. The model was fine-tuned with a margin loss against incorrect classes.",
    compute_confusion_tables,
    model_names=["pixelcnn-gated-mnist"],
)
