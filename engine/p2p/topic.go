package p2p

import pubsub "github.com/libp2p/go-libp2p-pubsub"

// Topic is the GossipSub topic of blocks and certificates.
const Topic = "wavetank/blocks/1"

// JoinTopic makes router relay the messages of [Topic], and returns the handle for publishing to it. It creates no
// subscription, because the engines pass each message to the node before the router would deliver it.
func JoinTopic(router *pubsub.PubSub) (*pubsub.Topic, error) {
	topic, err := router.Join(Topic)
	if err != nil {
		return nil, err
	}
	_, err = topic.Relay()
	return topic, err
}
