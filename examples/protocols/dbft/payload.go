package dbft

import (
	"slices"

	neodbft "github.com/nspcc-dev/dbft"

	"github.com/wavetank/wavetank/protocol"
)

// libraryPayload is the library's interface for a consensus message.
type libraryPayload = neodbft.ConsensusPayload[hash]

// kindByType names the types of payload. There is no pre-commit, because the anti-MEV extension is off.
var kindByType = map[neodbft.MessageType]string{
	neodbft.PrepareRequestType:  "prepare_request",
	neodbft.PrepareResponseType: "prepare_response",
	neodbft.CommitType:          "commit",
	neodbft.ChangeViewType:      "change_view",
	neodbft.RecoveryRequestType: "recovery_request",
	neodbft.RecoveryMessageType: "recovery_message",
}

// payload is a consensus message, both for the library and for the emulator.
type payload struct {
	messageType neodbft.MessageType
	height      uint32
	view        byte
	validator   uint16
	// body has the type that belongs to messageType.
	body any
	// cachedHash is 0 until Hash is called.
	cachedHash hash
}

// setPayloadConstructors sets every constructor of config but NewPrepareRequest, which needs a nonce.
func setPayloadConstructors(config *neodbft.Config[hash]) {
	config.NewConsensusPayload = newPayload
	config.NewPrepareResponse = func(requestHash hash) neodbft.PrepareResponse[hash] { return prepareResponse{requestHash} }
	config.NewCommit = func(signature []byte) neodbft.Commit { return commit{signature} }
	config.NewChangeView = func(view byte, reason neodbft.ChangeViewReason, _ uint64) neodbft.ChangeView {
		return changeView{view, reason}
	}
	config.NewRecoveryRequest = func(uint64) neodbft.RecoveryRequest { return recoveryRequest{} }
	config.NewRecoveryMessage = func() neodbft.RecoveryMessage[hash] { return &recovery{} }
}

func newPayload(context *neodbft.Context[hash], messageType neodbft.MessageType, body any) libraryPayload {
	return &payload{
		messageType: messageType,
		height:      context.BlockIndex,
		view:        context.ViewNumber,
		validator:   uint16(context.MyIndex),
		body:        body,
	}
}

func (p *payload) Kind() string                   { return kindByType[p.messageType] }
func (p *payload) Type() neodbft.MessageType      { return p.messageType }
func (p *payload) Height() uint32                 { return p.height }
func (p *payload) ViewNumber() byte               { return p.view }
func (p *payload) ValidatorIndex() uint16         { return p.validator }
func (p *payload) SetValidatorIndex(index uint16) { p.validator = index }
func (p *payload) Payload() any                   { return p.body }

func (p *payload) GetPrepareRequest() neodbft.PrepareRequest[hash]   { return p.body.(prepareRequest) }
func (p *payload) GetPrepareResponse() neodbft.PrepareResponse[hash] { return p.body.(prepareResponse) }
func (p *payload) GetPreCommit() neodbft.PreCommit                   { return nil }
func (p *payload) GetCommit() neodbft.Commit                         { return p.body.(commit) }
func (p *payload) GetChangeView() neodbft.ChangeView                 { return p.body.(changeView) }
func (p *payload) GetRecoveryRequest() neodbft.RecoveryRequest       { return p.body.(recoveryRequest) }
func (p *payload) GetRecoveryMessage() neodbft.RecoveryMessage[hash] { return p.body.(*recovery) }

func (p *payload) Hash() hash {
	if p.cachedHash == 0 {
		p.cachedHash = computeHash(p.appendEncoding(make([]byte, 0, payloadBufferBytes)))
	}
	return p.cachedHash
}

// removeRequestOf removes the prepare request of validator from p, if p is a recovery message. A primary that receives a request in
// its own name, as a twin can, replaces it with a response, and the library later panics.
func (p *payload) removeRequestOf(validator uint16) {
	if body, ok := p.body.(*recovery); ok {
		body.payloads = slices.DeleteFunc(body.payloads, func(recovered *payload) bool {
			return recovered.messageType == neodbft.PrepareRequestType && recovered.validator == validator
		})
	}
}

// prepareRequest is the content of a block. It carries its transactions, which the library therefore never requests.
type prepareRequest struct {
	nonce uint64
	batch protocol.Batch
}

func (r prepareRequest) Nonce() uint64           { return r.nonce }
func (prepareRequest) Timestamp() uint64         { return 0 }
func (prepareRequest) TransactionHashes() []hash { return nil }

type prepareResponse struct{ requestHash hash }

func (r prepareResponse) PreparationHash() hash { return r.requestHash }

type commit struct{ signature []byte }

func (c commit) Signature() []byte { return c.signature }

type changeView struct {
	newView byte
	reason  neodbft.ChangeViewReason
}

func (c changeView) NewViewNumber() byte              { return c.newView }
func (c changeView) Reason() neodbft.ChangeViewReason { return c.reason }

type recoveryRequest struct{}

func (recoveryRequest) Timestamp() uint64 { return 0 }

// recovery is the body of a recovery message. It contains whole payloads, so each keeps its own view and hash. Neo sends compact
// forms, from which the receiver rebuilds the same payloads.
type recovery struct{ payloads []*payload }

func (r *recovery) AddPayload(p libraryPayload) { r.payloads = append(r.payloads, p.(*payload)) }

func (r *recovery) GetPrepareRequest(libraryPayload, []neodbft.PublicKey, uint16) libraryPayload {
	index := slices.IndexFunc(r.payloads, func(p *payload) bool { return p.messageType == neodbft.PrepareRequestType })
	if index < 0 {
		return nil
	}
	return r.payloads[index]
}

func (r *recovery) GetPrepareResponses(libraryPayload, []neodbft.PublicKey) []libraryPayload {
	return r.filterPayloads(neodbft.PrepareResponseType)
}

func (r *recovery) GetChangeViews(libraryPayload, []neodbft.PublicKey) []libraryPayload {
	return r.filterPayloads(neodbft.ChangeViewType)
}

func (r *recovery) GetCommits(libraryPayload, []neodbft.PublicKey) []libraryPayload {
	return r.filterPayloads(neodbft.CommitType)
}

func (*recovery) GetPreCommits(libraryPayload, []neodbft.PublicKey) []libraryPayload { return nil }

// PreparationHash is for a host that rebuilds responses from compact forms. The library never calls it.
func (*recovery) PreparationHash() *hash { return nil }

func (r *recovery) filterPayloads(messageType neodbft.MessageType) []libraryPayload {
	var matches []libraryPayload
	for _, p := range r.payloads {
		if p.messageType == messageType {
			matches = append(matches, p)
		}
	}
	return matches
}
