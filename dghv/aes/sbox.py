"""The AES S-box in 32 ANDs and 83 XORs.

The circuit is that of Boyar and Peralta, "A new combinational logic minimization technique with
applications to cryptology" (2010), with its names for the wires.
"""

from collections.abc import Sequence
from typing import Any


def sbox(byte: Sequence[Any]) -> list[Any]:
    """Substitute eight bits, the least significant first.

    >>> [bit % 2 for bit in sbox([0] * 8)]  # 0x63
    [1, 1, 0, 0, 0, 1, 1, 0]
    """
    x7, x6, x5, x4, x3, x2, x1, x0 = byte

    # Into a tower of fields, where GF(256) is a quadratic extension of GF(16).
    y14, y13, y9, y8, t0 = x3 + x5, x0 + x6, x0 + x3, x0 + x5, x1 + x2
    y1, y12 = t0 + x7, y13 + y14
    y4, y2, y5, t1 = y1 + x3, y1 + x0, y1 + x6, x4 + y12
    y3, y15, y20 = y5 + y8, t1 + x5, t1 + x1
    y6, y10, y11 = y15 + x7, y15 + t0, y20 + y9
    y7, y17, y19, y16 = x7 + y11, y10 + y11, y10 + y8, t0 + y11
    y21, y18 = y13 + y16, x0 + y16

    # The norm, t21..t24, in GF(16).
    t2, t7, t12 = y12 * y15, y13 * y16, y9 * y11
    t14, t16 = y14 * y17 + t12, y8 * y10 + t12
    t21 = y3 * y6 + t2 + t14 + y20
    t22 = y4 * x7 + t2 + t16 + y19
    t23 = y5 * y1 + t7 + t14 + y21
    t24 = y2 * y7 + t7 + t16 + y18

    # Its inverse: t29, t33, t37, t40.
    t25, t26 = t21 + t22, t21 * t23
    t27 = t24 + t26
    t29 = t25 * t27 + t22
    t33 = (t22 + t26) * (t23 + t24) + t24
    t36 = t24 * (t27 + t33)
    t37 = t36 + (t23 + t33)
    t40 = t25 + t29 * (t27 + t36)

    # The inverse of the byte is its conjugate times that.
    t41, t42, t43, t44 = t40 + t37, t29 + t33, t29 + t40, t33 + t37
    t45 = t42 + t41
    z0, z1, z2, z9, z10, z11 = t44 * y15, t37 * y6, t33 * x7, t44 * y12, t37 * y3, t33 * y4
    z3, z4, z5, z12, z13, z14 = t43 * y16, t40 * y1, t29 * y7, t43 * y13, t40 * y5, t29 * y2
    z6, z7, z8, z15, z16, z17 = t42 * y11, t45 * y17, t41 * y10, t42 * y9, t45 * y14, t41 * y8

    # Back out of the tower, and the affine map.
    t46, t47, t48, t49, t50 = z15 + z16, z10 + z11, z5 + z13, z9 + z10, z2 + z12
    t51, t52, t53, t54, t55 = z2 + z5, z7 + z8, z0 + z3, z6 + z7, z16 + z17
    t56, t57, t58, t59 = z12 + t48, t50 + t53, z4 + t46, z3 + t54
    t60, t61, t62, t63, t64 = t46 + t57, z14 + t57, t52 + t58, t49 + t58, z4 + t59
    t65, t66 = t61 + t62, z1 + t63
    t67, s3 = t64 + t65, t53 + t66
    s0, s1, s2 = t59 + t63, t64 + s3 + 1, t55 + t67 + 1
    s4, s5, s6, s7 = t51 + t66, t47 + t65, t56 + t62 + 1, t48 + t60 + 1
    return [s7, s6, s5, s4, s3, s2, s1, s0]
