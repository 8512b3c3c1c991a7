import numpy as np
from scipy.sparse import csr_array

from vidann.text.sparse import values_at


def test_values_are_found_in_a_matrix_whose_columns_are_not_sorted():
    matrix = csr_array(([1.0, 2.0, 3.0], [2, 0, 1], [0, 2, 3]), shape=(2, 3))
    np.testing.assert_array_equal(values_at(matrix, *np.indices(matrix.shape)), matrix.toarray())
