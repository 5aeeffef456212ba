package rl

import (
	"fmt"
	"math"
)

// updateBatch contains the scratch buffers of one update. Each has an element for each example of the batch.
type updateBatch struct {
	slots             []int     // the sampled slots of the replay buffer
	importanceWeights []float32 // the weight of each example in the loss
	nextActions       []int     // the best allowed action in each next state
	tdTargets         []float32
}

func newUpdateBatch(batchSize int) updateBatch {
	return updateBatch{
		slots:             make([]int, batchSize),
		importanceWeights: make([]float32, batchSize),
		nextActions:       make([]int, batchSize),
		tdTargets:         make([]float32, batchSize),
	}
}

// updateOnlineNetwork performs one gradient descent step on a batch from the replay buffer. It sets l.err if the loss or the
// gradient is not finite.
func (l *Learner) updateOnlineNetwork() {
	l.sampleBatch()
	l.computeTDTargets()
	loss, meanQ := l.evaluateBatchLoss()
	l.trainingPass.propagateBackward(l.Online, l.dropout)
	gradientNorm := l.Adam.applyGradient(l.network.kernel, l.Online, l.trainingPass.weightGradient, &l.Settings)

	l.Updates++
	l.Open.addUpdate(loss, meanQ, gradientNorm)
	if sum := loss + gradientNorm; math.IsNaN(sum) || math.IsInf(sum, 0) {
		l.err = fmt.Errorf("step %d: training diverged: lower the learning rate, or scale the rewards down", l.StepCount())
	}
}

// sampleBatch sets batch.slots and batch.importanceWeights.
func (l *Learner) sampleBatch() {
	l.Memory.sampleBatch(l.batch.slots, l.batch.importanceWeights, l.Settings.Replay, &l.Sampling)
}

// computeTDTargets sets each of batch.tdTargets to the reward plus, unless the transition is terminal, the discounted Q-value
// that the target network gives to the best allowed action in the next state.
func (l *Learner) computeTDTargets() {
	batch, pass, outcomes := &l.batch, l.nextStatePass, l.Memory.Outcomes
	for i, slot := range batch.slots {
		batch.tdTargets[i] = outcomes[slot].Reward
	}
	if l.Settings.Discount == 0 {
		return
	}

	for i, slot := range batch.slots {
		l.Scaler.ScaleState(pass.sliceInput(i), l.Memory.sliceNextState(slot))
	}
	selectionWeights := l.Target
	if l.Settings.Double {
		selectionWeights = l.Online
	}
	pass.propagateForward(selectionWeights, nil)
	for i, slot := range batch.slots {
		if !outcomes[slot].Terminal {
			batch.nextActions[i] = SelectBestAction(pass.sliceQValues(i), outcomes[slot].NextMask)
		}
	}

	// Without double Q-learning, pass already contains the Q-values of the target network.
	if l.Settings.Double {
		pass.propagateForward(l.Target, nil)
	}
	for i, slot := range batch.slots {
		if !outcomes[slot].Terminal {
			nextStateValue := pass.sliceQValues(i)[batch.nextActions[i]]
			batch.tdTargets[i] += float32(float32(l.Settings.Discount) * nextStateValue)
		}
	}
}

// evaluateBatchLoss compares the online network's Q-values with batch.tdTargets, and returns the mean weighted loss and the mean
// Q-value. It also sets the Q-value gradients of trainingPass and updates the priorities of the sampled transitions.
func (l *Learner) evaluateBatchLoss() (meanLoss, meanQ float64) {
	batch, pass := &l.batch, l.trainingPass
	for i, slot := range batch.slots {
		l.Scaler.ScaleState(pass.sliceInput(i), l.Memory.sliceState(slot))
	}
	pass.propagateForward(l.Online, l.dropout)

	batchSize := float32(len(batch.slots))
	var lossSum, qSum float64
	for i, slot := range batch.slots {
		action := l.Memory.Outcomes[slot].Action
		qValue := pass.sliceQValues(i)[action]
		tdError := qValue - batch.tdTargets[i]
		loss, derivative := l.Settings.Loss.computeLoss(tdError)

		importanceWeight := batch.importanceWeights[i]
		pass.setQValueGradient(i, action, float32(importanceWeight*derivative)/batchSize)
		lossSum += float64(float32(importanceWeight * loss))
		qSum += float64(qValue)
		if l.Memory.isPrioritized() {
			l.Memory.recordTDError(slot, tdError, l.Settings.Replay.Alpha)
		}
	}
	return lossSum / float64(batchSize), qSum / float64(batchSize)
}

// computeLoss returns the loss of tdError and its derivative with respect to tdError.
func (kind LossKind) computeLoss(tdError float32) (loss, derivative float32) {
	if kind == SquaredLoss {
		return tdError * tdError, 2 * tdError
	}
	derivative = max(-1, min(1, tdError))
	return derivative * (tdError - float32(derivative/2)), derivative
}
