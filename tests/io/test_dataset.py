import pickle

from fastig.io import read


def test_repr_shows_the_size(write_file):
    assert repr(read(write_file("text,label\na,x\nb,y\nc,y\n"))) == "<Dataset: 3 texts, 2 classes>"
    multilabel = read(write_file("1,2 1:1\n3 4:1\n", "a.svm"))
    assert repr(multilabel) == "<Dataset: 2 rows, 4 features, 3 classes>"


def test_a_pickle_names_no_internal_class(write_file):
    data = read(write_file('text\tlabel\nplain words\ta\n"a quotation"\tb\n'))
    stored = pickle.dumps(data)
    assert b"fastig._" not in stored
    assert b"fastig.io._" not in stored
    loaded = pickle.loads(stored)
    assert (loaded.texts, loaded.notes) == (data.texts, data.notes)
