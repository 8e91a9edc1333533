"""Kernels with one fault each, and their corrections.

`{wrong|right}` is the difference, and the guilty lines end in `#!`. Every kernel takes two
int32 arrays of 256 zeros, `a` and `out`, and has `t`, `b` and `i`: its thread, its block and its
place in the grid. `s` is a shared array of 64.
"""

from typing import NamedTuple


class Bug(NamedTuple):
    kind: str
    grid: object
    block: object
    body: str


SYNC = "{pass|ws.syncthreads()}"
LOCK = "while ws.atomic.cas(a, 0, 0, 1) != 0: pass"

BUGS = {
    "read after write, between warps": Bug("race", 1, 64, f"""
        s[t] = t #!
        {SYNC}
        out[t] = s[63 - t] #!"""),
    "read after write, within a warp": Bug("race", 1, 32, """
        s[t] = t #!
        {pass|ws.syncwarp()}
        out[t] = s[t ^ 1] #!"""),
    "only an earlier warp is read": Bug("race", 1, 64, f"""
        s[t] = t #!
        {SYNC}
        out[t] = s[t % 32] #!"""),
    "write after read": Bug("race", 1, 64, f"""
        s[t] = t
        ws.syncthreads()
        x = s[(t + 1) % 64] #!
        {SYNC}
        s[t] = x #!"""),
    "one reader among many": Bug("race", 1, 64, f"""
        if t == 0: s[0] = 1
        ws.syncthreads()
        out[t] = s[0] #!
        {SYNC}
        if t == 63: s[0] = 2 #!"""),
    "write after write": Bug("race", 1, 64, f"""
        s[t] = t #!
        {SYNC}
        s[63 - t] = -t - 1 #!"""),
    "all store their own value in one place": Bug("race", 1, 32, """
        out[{0|t}] = t #!"""),
    "a sum without an atomic": Bug("race", 2, 32, """
        {out[0] += 1|ws.atomic.add(out, 0, 1)} #!"""),
    "a histogram without an atomic": Bug("race", 1, 64, """
        s[t] = 0
        ws.syncthreads()
        {s[t // 33] += 1|ws.atomic.add(s, t // 33, 1)} #!"""),
    "the block is left out of the index": Bug("race", 2, 32, """
        out[{t|i}] = i #!"""),
    "an in-place stencil": Bug("race", 4, 1, """
        x = a[i + 1] #!
        {a|out}[i] = x + 1 #!"""),
    "a barrier does not order blocks": Bug("race", 2, 32, """
        a[i] = i #!
        {ws.syncthreads()|ws.cg.this_grid().sync()}
        out[i] = a[63 - i] #!"""),
    "a grid sync is missing in a loop": Bug("race", 3, 8, """
        for step in range(3):
            a[i] = step #!
            ws.cg.this_grid().sync()
            out[i] += a[(i + 8) % 24] #!
            {pass|ws.cg.this_grid().sync()}"""),
    "a tile is overwritten early": Bug("race", 1, (8, 8), f"""
        t += 8 * ws.threadIdx.y
        for step in range(2):
            s[t] = step #!
            ws.syncthreads()
            out[t] += s[t % 8 * 8 + t // 8] #!
            {SYNC}"""),
    "a tree of sums": Bug("race", 1, 64, f"""
        s[t] = t
        ws.syncthreads()
        step = 32
        while step:
            if t < step: s[t] += s[t + step] #!
            {SYNC}
            step //= 2"""),
    "a scan in place": Bug("race", 1, 64, f"""
        s[t] = 1
        for step in (1, 2):
            ws.syncthreads()
            x = s[max(t - step, 0)] #!
            {SYNC}
            s[t] += x #!"""),
    "syncwarp does not order warps": Bug("race", 1, 64, """
        s[t] = t #!
        ws.{syncwarp|syncthreads}()
        out[t] = s[t ^ 32] #!"""),
    "syncwarp orders only its mask": Bug("race", 1, 32, """
        s[t] = t #!
        ws.syncwarp(0xFFFF << (t & 16))
        out[t] = s[t ^ {16|8}] #!"""),
    "syncwarps chain": Bug("race", 1, 3, """
        if t == 0: s[0] = 1 #!
        if t < 2: {pass|ws.syncwarp(3)}
        if t > 0: ws.syncwarp(6)
        if t == 2: out[0] = s[0] #!"""),
    "a shuffle orders no memory": Bug("race", 1, 32, """
        s[t] = t #!
        {ws.shfl_sync(-1, t, 0)|ws.syncwarp()}
        out[t] = s[31 - t] #!"""),
    "a fence alone orders nothing": Bug("race", 1, 64, """
        s[t] = t #!
        ws.{threadfence_block|syncthreads}()
        out[t] = s[t // 2] #!"""),
    "zeroing races with atomics": Bug("race", 1, 64, f"""
        if t == 0: s[0] = 0 #!
        {SYNC}
        ws.atomic.add(s, 0, 1) #!"""),
    "reading races with atomics": Bug("race", 1, 32, f"""
        if t == 0: out[0] = a[0] #!
        {SYNC}
        ws.atomic.add(a, 0, 1) #!"""),
    "a total is read too early": Bug("race", 1, 64, f"""
        ws.atomic.add(a, 0, 1) #!
        {SYNC}
        if t == 63: out[0] = a[0] #!"""),
    "views overlap": Bug("race", 1, 32, """
        low, high = out[:32], out[{31|32}:]
        low[t] = 1 #!
        high[t] = 2 #!"""),
    "a view of other elements overlaps": Bug("race", 1, 8, """
        out[t] = 1 #!
        out.view(np.uint8)[4 * t + {5|3}] = 2 #!"""),
    "dynamic shared arrays overlap": Bug("race", 1, 32, """
        first = ws.shared.array(0, np.int32)
        second = ws.shared.array(0, np.float32)[{1|32}:]
        first[t] = t #!
        second[t] = t #!"""),
    "within a nested function": Bug("race", 1, 64, f"""
        def put(array, at):
            array[at] = 1 #!
        put(s, t)
        {SYNC}
        out[t] = s[63 - t] #!"""),
    "a store is changed to the common value": Bug("race", 2, 1, """
        if b == 0: out[{0|2}] = 5
        out[{0|i}] = 1 #!"""),
    "a lock without fences": Bug("race", 3, 2, f"""
        {LOCK}
        {{pass|ws.threadfence()}}
        out[0] += 1 #!
        {{pass|ws.threadfence()}}
        ws.atomic.exch(a, 0, 0)"""),
    "a lock with fences for the block": Bug("race", 3, 40, f"""
        {LOCK}
        out[0] += 1 #!
        ws.threadfence{{_block|}}()
        ws.atomic.exch(a, 0, 0)"""),
    "a lock is released early": Bug("race", 1, 40, """
        if t == 0: s[0] = 0
        ws.syncthreads()
        while ws.atomic.cas(s, 0, 0, 1) != 0: pass
        ws.threadfence_block()
        {ws.atomic.exch(s, 0, 0)|pass}
        out[0] += 1 #!
        {pass|ws.threadfence_block(); ws.atomic.exch(s, 0, 0)}"""),
    "two locks for one thing": Bug("race", 4, 1, """
        while ws.atomic.cas(a, {b % 2|0}, 0, 1) != 0: pass
        ws.threadfence()
        out[0] += 1 #!
        ws.threadfence()
        ws.atomic.exch(a, {b % 2|0}, 0)"""),
    "the last block, without a fence": Bug("race", 8, 32, """
        if t == 0:
            a[1 + b] = b #!
            {pass|ws.threadfence()}
            s[0] = ws.atomic.add(a, 0, 1) == 7
        ws.syncthreads()
        if s[0] and t < 8: out[t] = a[1 + t] #!"""),
    "the last block, with others still writing": Bug("race", 4, 64, f"""
        out[i] = i #!
        ws.threadfence()
        {SYNC}
        if t == 0: s[0] = ws.atomic.add(a, 0, 1) == 3
        ws.syncthreads()
        if s[0]: a[1 + t] = out[t] #!"""),
    "a chain of flags, with the fence too early": Bug("race", 6, 1, """
        while b > 0 and ws.atomic.add(a, b - 1, 0) == 0: pass
        ws.threadfence()
        out[b] = out[0] + b #!
        {pass|ws.threadfence()}
        ws.atomic.exch(a, b, 1)"""),
    "a block's TempStorage is reused": Bug("race", 1, 64, f"""
        storage = ws.shared.array(1, Block.TempStorage)
        x = Block(storage[0]).Sum(a[t]) #!
        {SYNC}
        out[t] = Block(storage[0]).Sum(a[63 - t]) #!"""),
    "a warp's TempStorage is reused": Bug("race", 1, 32, """
        storage = ws.shared.array(1, Warp.TempStorage)
        x = Warp(storage[0]).Sum(a[t]) #!
        {pass|ws.syncwarp()}
        out[t] = Warp(storage[0]).Sum(a[t]) #!"""),
    "warps share a TempStorage": Bug("race", 1, 64, """
        storage = ws.shared.array(2, Warp.TempStorage)
        out[t] = Warp(storage[{0|t // 32}]).Sum(a[t]) #!"""),
    "shared memory is not zeroed": Bug("uninitialized", 1, 32, """
        {pass|s[t] = 0}
        s[t] += 1 #!"""),
    "the tail of a tile is not filled": Bug("uninitialized", 1, 64, """
        if t < {60|64}: s[t] = t
        ws.syncthreads()
        out[t] = s[63 - t] #!"""),
    "an earlier block's shared memory": Bug("uninitialized", 2, 32, """
        if b == 0{| or b}: s[t] = 1
        out[i] = s[t] #!"""),
    "an atomic on shared memory that is not zeroed": Bug("uninitialized", 1, 32, """
        if t == 0: s[{1|0}] = 0
        ws.syncthreads()
        ws.atomic.add(s, 0, 1) #!"""),
    "part of a local array": Bug("uninitialized", 1, 64, """
        own = ws.local.array(4, np.int16)
        for k in range({3 + (t < 40)|4}): own[k] = k
        out[t] = own[t % 4] #!"""),
    "dynamic shared memory": Bug("uninitialized", 1, 32, """
        d = ws.shared.array(0, np.float64)
        d.view(np.float32)[{t|2 * t:2 * t + 2}] = 1
        ws.syncwarp()
        out[t] = d[t] #!"""),
    "a barrier in each branch": Bug("barrier", 1, 64, """
        if {t < 32|b}:
            ws.syncthreads() #!
        else:
            ws.syncthreads() #!"""),
    "some threads skip a barrier": Bug("barrier", 1, 32, """
        if t > 4: {pass|return}
        else: ws.syncthreads() #!
        ws.syncthreads_count(t) #!"""),
    "a barrier in a loop of varying length": Bug("barrier", 1, 64, """
        for k in range({t|0}, 100, 64):
            ws.syncthreads() #!
        ws.syncthreads() #!"""),
    "a caller outside its mask": Bug("warp-mask", 1, 32, """
        if t < {17|16}:
            out[t] = ws.ballot_sync(0xFFFF, t) #!"""),
    "a full mask in a branch": Bug("warp-mask", 1, 32, """
        x = 0
        if t < 16:
            x = ws.shfl_sync({-1|0xFFFF}, t, 0) #!
        out[t] = x #!"""),
    "lanes wait at a barrier instead": Bug("warp-mask", 1, 32, """
        if t % 2:
            ws.syncwarp({-1|0xAAAAAAAA}) #!
        ws.syncthreads() #!"""),
    "masks that disagree": Bug("warp-mask", 1, 32, """
        if t < 16:
            ws.syncwarp(-1) #!
        else:
            ws.syncwarp({0xFFFFFF00|-1}) #!"""),
    "a vote meets a shuffle": Bug("warp-mask", 1, 32, """
        if t < 16:
            out[t] = ws.shfl_sync(-1, t, 0) #!
        else:
            out[t] = ws.{ballot_sync(-1, t)|shfl_sync(-1, t, 0)} #!"""),
    "a sum takes in lanes that returned": Bug("warp-mask", 1, 32, """
        if t >= 20: return
        x, step = t, 16
        while step:
            y = ws.shfl_down_sync(-1, x, step) #!
            if {True|t + step < 20}: x += y
            step //= 2
        if t == 0: out[0] = x #!"""),
    "a value from outside the mask is used": Bug("warp-mask", 1, 32, """
        if t < 16:
            x = ws.shfl_down_sync(0xFFFF, t, 8) #!
            best = t
            if x > t: best = x
            if t < {16|8}: out[t] = best #!"""),
}  # fmt: skip
