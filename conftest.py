"""For the tests and the benchmarks alike."""

from fastig._validation.sparse_interface import IS_SPMATRIX_DEPRECATED

# By default scikit-learn's vectorizers and loaders return an spmatrix, which warns on SciPy 2.
# test_sparse_interface.py and the docs' examples restore the default, which users have.
if IS_SPMATRIX_DEPRECATED:
    import sklearn

    sklearn.set_config(sparse_interface="sparray")
