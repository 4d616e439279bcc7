"""Input widgets whose values are stored in the URL, so that a link reproduces a view.

`label` is displayed and may be reworded. `key` is the query parameter, and option ids are its
values: links and talk files depend on both. `options` is either a sequence of ids, which are
displayed as they are, or a mapping from id to label.
"""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import streamlit as st
from streamlit.runtime.uploaded_file_manager import UploadedFile

from zoo import InputError, Model, read_image
from zoo.analysis.depth.architectures import is_imagenet_architecture
from zoo.array_types import Pixels
from zoo.tasks import Classifier

from . import model_cache, uploads, view_state
from .example_images import list_example_paths
from .url_values import Boolean, Choice, Domain, Range, Subset, Text

type Options[T] = Sequence[T] | Mapping[T, str]

MAX_TEXT_LENGTH = 2000  # characters; a longer text would not fit in a URL


def _bind_parameter[T](
    key: str, domain: Domain[T], default: T, labels: object = None
) -> tuple[T, dict[str, Any]]:
    """Return the value of parameter `key`, and the keyword arguments of a widget that edits it.

    The widget is replaced when `domain`, `default` or `labels` changes.
    """
    state = view_state.get_session().view
    revision = f"{view_state.get_widget_revision()} {hash(repr((domain, default, labels))):x}"
    widget_key = view_state.scope_key(f"{key} {revision}")

    def handle_change() -> None:
        view_state.edit_parameter(state, key, st.session_state[widget_key])

    value = view_state.read_parameter(key, domain, default)
    return value, {"key": widget_key, "on_change": handle_change}


def _create_formatter(options: Options[Any]) -> Callable[[Any], str]:
    return options.__getitem__ if isinstance(options, Mapping) else str


def render_slider[Number: (int, float)](
    label: str,
    key: str,
    minimum: Number,
    maximum: Number,
    default: Number,
    step: Number | None = None,
) -> Number:
    value, binding = _bind_parameter(key, Range(minimum, maximum, step), default)
    st.slider(label, minimum, maximum, value, step, **binding)
    return value


def render_select_slider[T](label: str, key: str, options: Sequence[T], default: T) -> T:
    """Render a slider over `options`, which need not be evenly spaced."""
    value, binding = _bind_parameter(key, Choice(list(options)), default)
    st.select_slider(label, options, value, **binding)
    return value


def render_seed_slider() -> int:
    return render_slider("Seed", "seed", 0, 99, 0)


def render_toggle(label: str, key: str, default: bool) -> bool:
    value, binding = _bind_parameter(key, Boolean(), default)
    st.toggle(label, value, **binding)
    return value


def render_selectbox(
    label: str, key: str, options: Options[str], default: str | None = None
) -> str:
    """Return the selected id. The first is preselected if `default` is not among `options`."""
    ids = list(options)
    default_id = ids[ids.index(default) if default in ids else 0]
    value, binding = _bind_parameter(key, Choice(ids), default_id, labels=options)
    st.selectbox(label, ids, ids.index(value), _create_formatter(options), **binding)
    return value


def render_multiselect(
    label: str, key: str, options: Options[str], default: Sequence[str]
) -> list[str]:
    """Return the selected ids. Ids in `default` that are not among `options` are ignored."""
    ids = list(options)
    default_ids = [option for option in default if option in ids]
    value, binding = _bind_parameter(key, Subset(ids), default_ids)
    st.multiselect(label, ids, value, _create_formatter(options), wrap=True, **binding)
    return value


def render_pills[T](label: str, key: str, options: Options[T]) -> list[T]:
    """Return the selected ids. All are preselected."""
    ids, formatter = list(options), _create_formatter(options)
    value, binding = _bind_parameter(key, Subset(ids), ids)
    st.pills(label, ids, selection_mode="multi", default=value, format_func=formatter, **binding)
    return value


def render_text_input(label: str, key: str) -> str:
    text, binding = _bind_parameter(key, Text(), "")
    st.text_input(label, text, **binding)
    return _validate_length(text)


def render_text_area(label: str, key: str, default: str, height: int) -> str:
    """Render a multiline text box, `height` pixels high."""
    text, binding = _bind_parameter(key, Text(), default)
    st.text_area(label, text, height=height, **binding)
    return _validate_length(text)


def _validate_length(text: str) -> str:
    if len(text) > MAX_TEXT_LENGTH:
        raise InputError(
            f"The text has {len(text):,} characters. The maximum is {MAX_TEXT_LENGTH:,}."
        )
    return text


def render_file_uploader(label: str, key: str) -> UploadedFile | None:
    """Return the uploaded file, which the view retains outside the URL."""
    return next(iter(uploads.render_uploader(label, key, accept_multiple_files=False)), None)


def render_multi_file_uploader(label: str, key: str) -> list[UploadedFile]:
    """Return the uploaded files, which the view retains outside the URL."""
    return uploads.render_uploader(label, key, accept_multiple_files=True)


def render_model_selectbox[M: Model](
    task: str,
    model_class: type[M],
    default: str | None = None,
    *,
    label: str = "Model",
    key: str = "model",
    required_file: str = "",
) -> M:
    """List every model of `task` that has `required_file`, and load the selected one.

    A model card renders its own selectbox for `key` and then a view, which gets the card's model.
    """
    if parameter := view_state.get_session().view.parameters.get(key):
        return model_cache.load_model(str(parameter.value), model_class)
    names = list(model_cache.list_cards(task, required_file))
    return model_cache.load_model(render_selectbox(label, key, names, default), model_class)


def render_small_classifier_selectbox(
    default: str, label: str = "Model", key: str = "model"
) -> Classifier:
    """List the classifiers of 32 x 32 images, and load the selected one."""
    cards = model_cache.list_cards("classification")
    names = [name for name, card in cards.items() if not is_imagenet_architecture(card)]
    return model_cache.load_model(render_selectbox(label, key, names, default), Classifier)


def render_photo_input(model: Model, default: str) -> Pixels:
    """Return an example, an upload or a camera image, preprocessed for `model`: (1, H, W[, 3]).

    The camera toggle is not stored in the URL, so that no link can start the camera.
    """
    example_paths = list_example_paths("scene" if is_imagenet_architecture(model.card) else "photo")
    name = render_selectbox("Example", "example", list(example_paths), default)
    if st.toggle("Use the camera", key=view_state.scope_key("camera")):
        upload = next(iter(uploads.render_camera("photo")), None)
    else:
        upload = render_file_uploader("Or upload an image", "photo")
    return read_image(upload or example_paths[name], like=model)
