"""The vector instructions of the scan, which Numba cannot derive from plain loops, written as LLVM IR.

Only the dot product knows a processor: it uses AVX-512 VNNI where there is one, and portable IR elsewhere. Both are
exact integer sums, so every processor finds the same neighbours. Nothing here checks bounds.

Numba's cache watches only the file of the cached function: after a change here, touch `scan.py` and `products.py`.
"""

from typing import Any

from llvmlite import ir  # type: ignore[import-untyped]
from numba import types
from numba.core import cgutils

from vidann.index.compiled import intrinsic

TILE_ROWS = 64
"""Rows measured in one step, and the bits in a mask."""
TILE_QUERIES = 4
"""Queries measured in one step. With 64 rows, their sums fill half of AVX-512's registers."""
QUAD = 4
"""Dimensions that one lane of a dot-product instruction takes."""
KEYS_A_STEP = 8
"""A query's keys are kept in a multiple of this."""

I16, I32, I64, F32 = ir.IntType(16), ir.IntType(32), ir.IntType(64), ir.FloatType()


def _at(builder: Any, array: Any, offset: Any, kind: Any) -> Any:
    return builder.bitcast(builder.gep(array.data, [offset]), kind.as_pointer())


def _load(builder: Any, array: Any, offset: Any, kind: Any) -> Any:
    return builder.load(_at(builder, array, offset, kind), align=1)


def _shuffle(builder: Any, first: Any, second: Any, lanes: list[int]) -> Any:
    return builder.shuffle_vector(first, second, ir.Constant(ir.VectorType(I32, len(lanes)), lanes))


def _splat(builder: Any, value: Any, lanes: int) -> Any:
    single = builder.insert_element(ir.Constant(ir.VectorType(value.type, lanes), None), value, I32(0))
    return _shuffle(builder, single, single, [0] * lanes)


def _pick(builder: Any, comparison: str, first: Any, second: Any) -> Any:
    return builder.select(builder.icmp_signed(comparison, first, second), first, second)


def _unpack(context: Any, builder: Any, signature: Any, values: Any) -> list[Any]:
    return [
        context.make_array(kind)(context, builder, value) if isinstance(kind, types.Array) else value
        for kind, value in zip(signature.args, values, strict=True)
    ]


def _dot_vnni(builder: Any, total: Any, unsigned: Any, signed: Any) -> Any:
    kind = ir.FunctionType(total.type, [total.type] * 3)
    instruction = cgutils.get_or_insert_function(builder.module, kind, "llvm.x86.avx512.vpdpbusd.512")
    return builder.call(instruction, [total, unsigned, signed])


def _dot_portable(builder: Any, total: Any, unsigned: Any, signed: Any) -> Any:
    """Adds to each lane the products of its four bytes, in the shape that LLVM turns into 16-bit multiply-adds."""
    count = 2 * total.type.count
    halves, wide = ir.VectorType(I16, count), ir.VectorType(I32, count)
    unsigned, signed = builder.bitcast(unsigned, halves), builder.bitcast(signed, halves)
    byte = ir.Constant(halves, 8)
    for left, right in [(unsigned, signed), (builder.shl(unsigned, byte), builder.shl(signed, byte))]:
        products = builder.mul(
            builder.sext(builder.lshr(left, byte), wide), builder.sext(builder.ashr(right, byte), wide)
        )
        even, odd = (_shuffle(builder, products, products, list(range(first, count, 2))) for first in (0, 1))
        total = builder.add(total, builder.add(even, odd))
    return total


@intrinsic
def measure_tile(_: Any, tile: Any, scales: Any, norms: Any, codes: Any, terms: Any, out: Any, column: Any) -> Any:
    """Writes the squared distances of a tile's rows from four queries to `out[:, column:]`, as the bits of float32.

    `tile` is uint8 (quads, TILE_ROWS, QUAD), and its rows' `scales` and `norms` start at `column`. `codes` is int8
    (TILE_QUERIES, dimensions). `terms` is float32 (TILE_QUERIES, 3): twice the scale, the norm, and the codes' sum.
    """

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        tile, scales, norms, codes, terms, out, column = _unpack(context, builder, signature, values)
        has_vnni = "+avx512vnni" in context.codegen().magic_tuple()[2].split(",")
        # Without AVX-512 there are fewer and shorter registers, so a tile takes several passes.
        dot, lanes, rows_a_pass = (_dot_vnni, 16, TILE_ROWS) if has_vnni else (_dot_portable, 8, 16)
        ints, floats = ir.VectorType(I32, lanes), ir.VectorType(F32, lanes)
        quads = builder.extract_value(tile.shape, 0)
        queries, parts = range(TILE_QUERIES), range(0, rows_a_pass, lanes)

        def term(query: int, which: int) -> Any:
            return _splat(builder, _load(builder, terms, I64(3 * query + which), F32), lanes)

        def index(major: Any, stride: Any, minor: Any) -> Any:
            return builder.add(builder.mul(major, stride), minor)

        with cgutils.for_range(builder, I64(TILE_ROWS // rows_a_pass)) as passes:
            rows = {part: index(passes.index, I64(rows_a_pass), I64(part)) for part in parts}
            totals = {(query, part): cgutils.alloca_once(builder, ints) for query in queries for part in parts}
            for (query, _), total in totals.items():
                # The tile's codes are stored 128 too high, which this start takes back.
                builder.store(builder.mul(builder.fptosi(term(query, 2), ints), ir.Constant(ints, -128)), total)
            with cgutils.for_range(builder, quads) as quad:
                for (query, part), total in totals.items():
                    theirs = builder.mul(index(quad.index, I64(TILE_ROWS), rows[part]), I64(QUAD))
                    ours = builder.mul(index(I64(query), quads, quad.index), I64(QUAD))
                    repeated = _splat(builder, _load(builder, codes, ours, I32), lanes)
                    builder.store(
                        dot(builder, builder.load(total), _load(builder, tile, theirs, ints), repeated), total
                    )
            for (query, part), total in totals.items():
                row = builder.add(column, rows[part])
                scale = builder.fmul(term(query, 0), _load(builder, scales, row, floats))
                both_norms = builder.fadd(term(query, 1), _load(builder, norms, row, floats))
                distance = builder.fsub(both_norms, builder.fmul(scale, builder.sitofp(builder.load(total), floats)))
                bits = _pick(builder, ">", builder.bitcast(distance, ints), ir.Constant(ints, 0))
                place = index(I64(query), builder.extract_value(out.shape, 1), row)
                builder.store(bits, _at(builder, out, place, ints), align=1)

    return types.void(tile, scales, norms, codes, terms, out, types.int64), generate


@intrinsic
def at_most(_: Any, values: Any, start: Any, bound: Any) -> Any:
    """A mask of which of the int32 `values[start : start + TILE_ROWS]` do not exceed the bound."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        values, start, bound = _unpack(context, builder, signature, arguments)
        loaded = _load(builder, values, start, ir.VectorType(I32, TILE_ROWS))
        return builder.bitcast(builder.icmp_signed("<=", loaded, _splat(builder, bound, TILE_ROWS)), I64)

    return types.int64(values, types.int64, types.int32), generate


@intrinsic
def count_bits(_: Any, mask: Any) -> Any:
    return types.int64(types.int64), lambda _context, builder, _signature, values: builder.ctpop(values[0])


@intrinsic
def lowest_bit(_: Any, mask: Any) -> Any:
    return types.int64(types.int64), lambda _context, builder, _signature, values: builder.cttz(
        values[0], cgutils.true_bit
    )


@intrinsic
def insert_sorted(_: Any, keys: Any, key: Any) -> Any:
    """Puts a key among sorted int64 keys, unless it is there, and drops the largest. A heap's branches cost more."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        keys, key = _unpack(context, builder, signature, values)
        step = ir.VectorType(I64, KEYS_A_STEP)
        key = _splat(builder, key, KEYS_A_STEP)
        previous = cgutils.alloca_once_value(builder, ir.Constant(step, 0))
        done = builder.append_basic_block("inserted")
        with cgutils.for_range_slice(builder, I64(0), keys.nitems, I64(KEYS_A_STEP)) as (start, _):
            old = _load(builder, keys, start, step)
            equal = builder.bitcast(builder.icmp_signed("==", old, key), ir.IntType(KEYS_A_STEP))
            with builder.if_then(builder.icmp_unsigned("!=", equal, equal.type(0)), likely=False):
                builder.branch(done)
            shifted = _shuffle(builder, builder.load(previous), old, list(range(KEYS_A_STEP - 1, 2 * KEYS_A_STEP - 1)))
            new = _pick(builder, "<", old, _pick(builder, ">", shifted, key))
            builder.store(new, _at(builder, keys, start, step), align=1)
            builder.store(old, previous)
        builder.branch(done)
        builder.position_at_end(done)

    return types.void(keys, types.int64), generate
