"""Every ``method`` by name."""

import copyreg
from typing import Any

from fastig._utils.errors import Parameter, ParameterError, ParameterTypeError
from fastig._utils.public import public
from fastig._validation.parameters import check_choice, get_signature
from fastig.scoring.base import Method
from fastig.scoring.greedy_methods import INFORMATION_METHODS, Forward, InformationMethod
from fastig.scoring.matrix_methods import EliminationMethod, LassoMethod, SvmMethod, TermStrength
from fastig.scoring.table_methods import FORMULAS, Formula, FunctionMethod

METHODS: dict[str, Method] = {
    method.name: method
    for method in (
        *FORMULAS,
        *INFORMATION_METHODS,
        Forward(),
        LassoMethod(),
        SvmMethod(),
        EliminationMethod(),
        TermStrength(),
    )
}
_METHODS_WITH_ALIASES = METHODS | {"ig": METHODS["mig"]}


@public("fastig")
def get_method(method: Any) -> Method:
    """Return the method object for a name, a score function or a method object.

    Parameters
    ----------
    method : str, callable or method object
        As for ``rank``.

    Returns
    -------
    method object
        It has a ``name``, and declares ``needs_labels``, ``needs_matrix``, ``is_greedy``,
        ``supports_strata`` and ``has_p_values``.

    Raises
    ------
    ParameterError
        If the name is unknown, or the function does not take one argument.

    See Also
    --------
    METHODS : Every method by name.

    Examples
    --------
    >>> import fastig
    >>> fastig.get_method("ig").name, fastig.get_method("cmim").needs_matrix
    ('mig', True)
    """
    if isinstance(method, Method):
        return method
    if isinstance(method, type) and issubclass(method, Method):
        message = t"{Parameter('method')} must be an instance: pass {method.__name__}()"
        raise ParameterTypeError(message, "method", method)
    if isinstance(method, str) and "info" in method.lower():
        message = t"Unknown method {method!r}. Information gain, or mutual information, is 'mig'"
        raise ParameterError(message, "method", method)
    if not callable(method):
        return _METHODS_WITH_ALIASES[check_choice("method", method, _METHODS_WITH_ALIASES)]
    name = getattr(method, "__name__", type(method).__name__)
    try:
        get_signature(method).bind("counts")
    except TypeError:
        raise ParameterTypeError(
            t"As a method, {name} must take one argument, a fastig.Counts, and return one score "
            t"per column. A score function of (X, y) needs scikit-learn's SelectKBest",
            "method",
            method,
        ) from None
    return FunctionMethod(name, method)


def _reduce_method(method: Any) -> tuple[Any, ...]:
    return get_method, (getattr(method, "function", method.name),)


# These classes are internal, so their instances are pickled by what the caller passed.
for _class in (
    Formula,
    FunctionMethod,
    InformationMethod,
    LassoMethod,
    SvmMethod,
    EliminationMethod,
):
    copyreg.pickle(_class, _reduce_method)
