package dbft

import (
	"reflect"
	"testing"

	neodbft "github.com/nspcc-dev/dbft"

	"github.com/wavetank/wavetank/protocol"
)

func TestMessagesRoundTripAndTruncationsAreRejected(t *testing.T) {
	var batch protocol.Batch
	if err := batch.UnmarshalText([]byte("250:0-999,1003")); err != nil {
		t.Fatal(err)
	}
	recovered := []*payload{
		{messageType: neodbft.PrepareRequestType, height: 300, view: 2, validator: 1, body: prepareRequest{nonce: 1 << 63, batch: batch}},
		{messageType: neodbft.PrepareResponseType, height: 300, view: 2, validator: 2, body: prepareResponse{requestHash: 77}},
		{messageType: neodbft.CommitType, height: 300, view: 0, validator: 3, body: commit{signature: []byte("signature")}},
		{messageType: neodbft.ChangeViewType, height: 300, view: 1, body: changeView{newView: 2, reason: neodbft.CVChangeAgreement}},
	}
	messages := []protocol.Message{
		&payload{messageType: neodbft.RecoveryMessageType, height: 300, view: 2, validator: 500, body: &recovery{payloads: recovered}},
		&payload{messageType: neodbft.RecoveryRequestType, height: 1, body: recoveryRequest{}},
		&blockRequest{firstHeight: 1000},
		&blockBatch{firstHeight: 9, blocks: []signedBlock{{nonce: 5, batch: batch, signatures: [][]byte{[]byte("a"), {}, []byte("bc")}}}},
	}
	for _, message := range messages {
		data, _ := message.AppendBinary(nil)
		if decoded, err := decodeMessage(data); err != nil || !reflect.DeepEqual(decoded, message) {
			t.Errorf("%+v decodes to %+v with the error %v", message, decoded, err)
		}
		for length := range len(data) {
			if _, err := decodeMessage(data[:length]); err == nil {
				t.Errorf("the first %d of the %d bytes of a message of kind %s decode without an error", length, len(data), message.Kind())
			}
		}
	}
}
