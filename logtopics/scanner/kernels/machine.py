"""Word and vector instructions, written as portable LLVM so that every CPU gets its own.

All words are int64: numba turns a mix of signed and unsigned into a float.
"""

from collections.abc import Callable
from typing import Any, cast

import numpy as np
from llvmlite import ir
from numba import config, types
from numba.core import cgutils
from numba.extending import intrinsic

WINDOW = 64
COPY_WIDTH = 32

_BYTE, _WORD, _WIDE = ir.IntType(8), ir.IntType(64), ir.IntType(128)
_VECTOR = ir.VectorType(_BYTE, WINDOW)
_BLOCK = ir.VectorType(_BYTE, COPY_WIDTH)


def _instruction(arguments: str, emit: Callable[..., Any]) -> Callable[..., int]:
    """An intrinsic that returns a word. In `arguments`, "a" is an array and "i" a word.

    Offsets into arrays are in bytes.
    """

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        operands = [
            context.make_array(kind)(context, builder, value) if code == "a" else value
            for code, kind, value in zip(arguments, signature.args, values, strict=True)
        ]

        def address(array: Any, offset: Any, kind: Any, width: int) -> Any:
            if config.BOUNDSCHECK:
                size = builder.mul(array.nitems, array.itemsize)
                for index in (offset, builder.add(offset, _WORD(width - 1))):
                    cgutils.do_boundscheck(context, builder, index, size)
            data = builder.bitcast(array.data, _BYTE.as_pointer())
            return builder.bitcast(builder.gep(data, [offset]), kind.as_pointer())

        return emit(builder, address, *operands)

    def typed(*given: Any) -> Any:
        pairs = zip(arguments, given, strict=True)
        return types.int64(
            *(kind if code == "a" else types.int64 for code, kind in pairs)
        ), generate

    # numba reads the number of arguments from the Python signature.
    by_arity = {
        1: lambda context, a: typed(a),
        2: lambda context, a, b: typed(a, b),
        3: lambda context, a, b, c: typed(a, b, c),
        4: lambda context, a, b, c, d: typed(a, b, c, d),
    }
    return cast(Callable[..., int], intrinsic(by_arity[len(arguments)]))


def byte_class(*ranges: bytes) -> Callable[..., int]:
    """An instruction (array, offset) giving one bit for each of 64 bytes, set if in a range.

    A range is one byte, or its first and last byte.
    """

    def emit(builder: Any, address: Any, array: Any, offset: Any) -> Any:
        vector = builder.load(address(array, offset, _VECTOR, WINDOW), align=1)
        found = None
        for span in ranges:
            shifted = builder.sub(vector, _VECTOR([span[0]] * WINDOW))
            inside = builder.icmp_unsigned("<=", shifted, _VECTOR([span[-1] - span[0]] * WINDOW))
            found = inside if found is None else builder.or_(found, inside)
        # An empty asm: else LLVM may carry the vector of flags across branches, byte by byte.
        kind = ir.FunctionType(_WORD, [_WORD])
        return builder.asm(kind, "", "=r,0", [builder.bitcast(found, _WORD)], side_effect=False)

    return _instruction("ai", emit)


def _load(builder: Any, address: Any, array: Any, offset: Any) -> Any:
    return builder.load(address(array, offset, _WORD, 8), align=1)


def _load_byte(builder: Any, address: Any, array: Any, offset: Any) -> Any:
    return builder.zext(builder.load(address(array, offset, _BYTE, 1)), _WORD)


def _store(builder: Any, address: Any, array: Any, offset: Any, word: Any) -> Any:
    builder.store(word, address(array, offset, _WORD, 8), align=1)
    return word


def _copy(builder: Any, address: Any, target: Any, to: Any, source: Any, at: Any) -> Any:
    block = builder.load(address(source, at, _BLOCK, COPY_WIDTH), align=1)
    builder.store(block, address(target, to, _BLOCK, COPY_WIDTH), align=1)
    return to


def _folded_product(builder: Any, _: Any, left: Any, right: Any) -> Any:
    product = builder.mul(builder.zext(left, _WIDE), builder.zext(right, _WIDE))
    high = builder.trunc(builder.lshr(product, _WIDE(64)), _WORD)
    return builder.xor(high, builder.trunc(product, _WORD))


_ZERO_IS_VALID = ir.IntType(1)(0)

unsigned = np.uint64  # as an index, it spares numba the check for a negative one
byte_at = _instruction("ai", _load_byte)
load_word = _instruction("ai", _load)
store_word = _instruction("aii", _store)
copy_block = _instruction("aiai", _copy)
folded_product = _instruction("ii", _folded_product)
shift_right = _instruction("ii", lambda builder, _, word, count: builder.lshr(word, count))
trailing_zeros = _instruction("i", lambda builder, _, word: builder.cttz(word, _ZERO_IS_VALID))
leading_zeros = _instruction("i", lambda builder, _, word: builder.ctlz(word, _ZERO_IS_VALID))
