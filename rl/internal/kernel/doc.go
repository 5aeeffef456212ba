// Package kernel implements the inner loops of the learner: matrix multiplication, transposition, dropout, the sum of squares and
// the Adam update. It uses assembly for AVX2, AVX-512 and NEON, and portable Go on other processors or under the purego build tag.
//
// Every [Implementation] produces bit-identical results. A matrix product accumulates each output element separately, in order
// of depth, with one fused multiply-add per term, so the result depends on neither the tile shape nor the vector width. The other
// loops use only operations whose results IEEE 754 defines exactly.
//
// Terms:
//   - The depth of a product A x B is its inner dimension: the column count of A and the row count of B.
//   - A tile is a block of [TileRows] x [TileColumns] elements. Callers pad their operands to a multiple of it.
//   - A column strip is all rows of 16 or 64 adjacent columns of a product. One call into assembly computes one strip.
package kernel
