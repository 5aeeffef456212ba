package blockfile

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/wavetank/wavetank/internal/table"
)

func parseDifficulty(text string, format *table.NumberFormat) (float64, error) {
	const minDifficulty, maxDifficulty = 1e-100, 1e100
	difficulty, err := format.Parse(text)
	if err == nil && (difficulty < minDifficulty || difficulty > maxDifficulty) {
		return 0, errors.New("is not from 1e-100 to 1e100; omit blocks that were not mined")
	}
	return difficulty, err
}

// resolveAmbiguousDifficulties parses the difficulties of the form 1,234 or 1.234 in the current file. It sets none of them
// if one is invalid, as 1.061 is next to a row with about 1,000 times that value, such as 984.
func (r *listReader) resolveAmbiguousDifficulties() {
	const minRatio, maxRatio = 250, 4000
	difficulties := make([]float64, len(r.ambiguousDifficulties))
	for i, cell := range r.ambiguousDifficulties {
		difficulty, err := parseDifficulty(cell.text, &r.difficultyFormat)
		neighbors := r.blocks[max(cell.blockIndex-1, 0):min(cell.blockIndex+2, len(r.blocks))]
		isThousandfold := func(b Block) bool { return b.Difficulty > minRatio*difficulty && b.Difficulty < maxRatio*difficulty }
		if index := slices.IndexFunc(neighbors, isThousandfold); index >= 0 {
			err = fmt.Errorf("is next to %v, so it may have a thousands separator; save numbers without grouping",
				neighbors[index].Difficulty)
		}
		if err != nil {
			r.recordFieldError(&r.blocks[cell.blockIndex], fieldDifficulty, cell.text, err)
			return
		}
		difficulties[i] = difficulty
	}

	for i, cell := range r.ambiguousDifficulties {
		r.blocks[cell.blockIndex].Difficulty = difficulties[i]
	}
}

// The compact encoding of a target has its size in bytes in the top 8 bits, followed by a sign bit and a 23-bit mantissa.
const (
	compactHexDigits               = 8
	compactSignBit                 = 0x800000
	minTargetBytes, maxTargetBytes = 4, 34
	// These encode the target of difficulty 1 on Bitcoin's scale.
	unitTargetBytes, unitTargetMantissa = 0x1d, 0xffff
)

// parseBitsAsDifficulty parses a compact target, and returns its difficulty on Bitcoin's scale.
// Text of up to eight characters is hexadecimal even without 0x, since every real target has more than eight decimal digits.
func parseBitsAsDifficulty(text string) (float64, error) {
	digits, hasHexPrefix := strings.CutPrefix(strings.ToLower(text), "0x")
	compact, err := int64(0), strconv.ErrSyntax
	switch {
	case hasHexPrefix || len(digits) <= compactHexDigits:
		compact, err = strconv.ParseInt(digits, 16, 64)
	case !strings.Contains(digits, "e") || len(digits) >= len("4.53248203e+08"):
		// A shorter number with an exponent is rounded, or is hexadecimal that a spreadsheet has converted, as 1903e005 to 1.903E+08.
		compact, err = table.ParseInteger(digits)
	}

	targetBytes := compact >> 24
	mantissa := compact & 0xffffff
	if err != nil || targetBytes < minTargetBytes || targetBytes > maxTargetBytes || mantissa == 0 || mantissa >= compactSignBit {
		return 0, errors.New("is not a compact target such as 0x1d00ffff or 486604799")
	}
	return math.Ldexp(unitTargetMantissa/float64(mantissa), 8*int(unitTargetBytes-targetBytes)), nil
}

// selectDifficultySource takes every block's difficulty from its bits if all blocks have valid bits, and otherwise
// requires a valid difficulty field in all blocks. Bits are preferred because they are exact and spreadsheets do not round them.
// The two sources are never mixed, since each chain has its own scale of difficulty.
func (r *listReader) selectDifficultySource(blocks []Block) error {
	switch bitsErr, difficultyErr := r.firstFieldError[fieldBits], r.firstFieldError[fieldDifficulty]; {
	case bitsErr == nil:
		return r.applyBits(blocks)
	case difficultyErr == nil || !r.hasColumn[fieldBits]:
		return difficultyErr
	case !r.hasColumn[fieldDifficulty]:
		return bitsErr
	default:
		return fmt.Errorf("all blocks need bits, or all a difficulty:\n%w\n%w", bitsErr, difficultyErr)
	}
}

// applyBits replaces each block's difficulty with that of its bits. It requires one factor that converts the latter to the former,
// apart from rounding. The factor depends on the target that the chain defines as difficulty 1.
func (r *listReader) applyBits(blocks []Block) error {
	const tolerance = 1.01
	const maxPlausibleDifficulty = 0x1p96 // A block would take 2^128 hashes.
	minFactor, maxFactor := 0.0, math.Inf(1)
	var minFactorBlock, maxFactorBlock Block
	for i, block := range blocks {
		blocks[i].Difficulty = block.difficultyFromBits
		if block.Difficulty == 0 && block.difficultyFromBits > maxPlausibleDifficulty {
			return r.addLocation(&block, errors.New("the bits encode a target too small to mine, "+
				"so they may encode the difficulty instead; provide a difficulty column, and add --column bits="))
		}
		if block.Difficulty == 0 {
			continue
		}

		// The listed difficulty may be rounded to the nearest value, or down.
		step := computeLastDigitValue(block.Difficulty)
		if factor := (block.Difficulty - float64(step/2)) / block.difficultyFromBits; factor > minFactor {
			minFactor, minFactorBlock = factor, block
		}
		if factor := (block.Difficulty + step) / block.difficultyFromBits; factor < maxFactor {
			maxFactor, maxFactorBlock = factor, block
		}
		if minFactor > tolerance*maxFactor {
			a, b := &maxFactorBlock, &minFactorBlock
			return fmt.Errorf("the bits contradict the difficulty: from %s to %s, the difficulty changes by a factor of %.4g, but by %.4g "+
				"according to the bits; ignore the wrong column with --column bits= or --column difficulty=",
				r.formatLocation(a), r.formatLocation(b), b.Difficulty/a.Difficulty, b.difficultyFromBits/a.difficultyFromBits)
		}
	}
	return nil
}

// computeLastDigitValue returns the place value of the last nonzero decimal digit of a positive number, such as 10 for 4250.
func computeLastDigitValue(number float64) float64 {
	mantissa, exponentText, _ := strings.Cut(strconv.FormatFloat(number, 'e', -1, 64), "e")
	exponent, _ := strconv.Atoi(exponentText) // FormatFloat writes a valid integer.
	_, fraction, _ := strings.Cut(mantissa, ".")
	return math.Pow10(exponent - len(fraction))
}
