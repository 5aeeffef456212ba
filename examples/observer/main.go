package main

import (
	"context"
	"flag"
	"fmt"
	"log"

	"github.com/libp2p/go-libp2p"
	pubsub "github.com/libp2p/go-libp2p-pubsub"
	"github.com/libp2p/go-libp2p/core/host"
	"github.com/libp2p/go-libp2p/core/peer"

	"github.com/wavetank/wavetank/chain"
)

const (
	topicName = "wavetank/blocks/1"
	// blockTag is the first byte of a block message, and the encoded header follows it. Other messages on the topic are certificates.
	blockTag = 1
)

func main() {
	maxBlockCount := flag.Int("blocks", 0, "exit after this many blocks; 0 means no limit")
	flag.Parse()
	if err := observeRun(context.Background(), flag.Arg(0), *maxBlockCount); err != nil {
		log.Fatal(err)
	}
}

// observeRun connects to the node at the multiaddress address, and prints maxBlockCount blocks, or all blocks if it is 0.
func observeRun(ctx context.Context, address string, maxBlockCount int) error {
	remoteNode, err := peer.AddrInfoFromString(address)
	if err != nil {
		return fmt.Errorf("invalid address %q; specify the address that the run prints: %w", address, err)
	}
	localHost, err := libp2p.New(libp2p.NoListenAddrs)
	if err != nil {
		return err
	}
	defer localHost.Close()

	subscription, err := subscribeToTopic(ctx, localHost)
	if err != nil {
		return err
	}
	if err := localHost.Connect(ctx, *remoteNode); err != nil {
		return err
	}
	return printBlocks(ctx, subscription, maxBlockCount)
}

// subscribeToTopic starts a GossipSub router on localHost, and subscribes to topicName.
func subscribeToTopic(ctx context.Context, localHost host.Host) (*pubsub.Subscription, error) {
	router, err := pubsub.NewGossipSub(ctx, localHost)
	if err != nil {
		return nil, err
	}
	topic, err := router.Join(topicName)
	if err != nil {
		return nil, err
	}
	return topic.Subscribe()
}

// printBlocks prints the ID, the height and the miner of each block that subscription receives, and ignores other messages.
// It returns after maxBlockCount blocks, unless that is 0.
func printBlocks(ctx context.Context, subscription *pubsub.Subscription, maxBlockCount int) error {
	blockCount := 0
	for maxBlockCount == 0 || blockCount < maxBlockCount {
		message, err := subscription.Next(ctx)
		if err != nil {
			return err
		}
		if len(message.Data) == 0 || message.Data[0] != blockTag {
			continue
		}

		header, _, err := chain.DecodeHeader(message.Data[1:])
		if err != nil {
			return err
		}
		fmt.Println(header.ComputeID(), "at height", header.Height, "by", header.Miner)
		blockCount++
	}
	return nil
}
