package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/wavetank/wavetank/rl"
)

const (
	privateKeyExtension = ".key"
	publicKeyExtension  = ".pub"
	// signatureExtension is appended to the name of a policy to form the default path of its signature.
	signatureExtension = ".sig"
)

func (a *app) newPolicyKeygenCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "keygen NAME",
		Short: "Write a new Ed25519 key pair as NAME.key and NAME.pub",
		Long: `Writes a new Ed25519 key pair as NAME.key and NAME.pub, in PEM format. NAME.key is readable only by its owner,
and only policy sign needs it. An existing file is never overwritten.`,
		Example: "  wavetank policy keygen release",
		Args:    requireOneArgument("the base name of the two key files"),
		RunE:    func(_ *cobra.Command, args []string) error { return a.executePolicyKeygen(args[0]) },
	}
}

func (a *app) executePolicyKeygen(keyName string) error {
	basePath := strings.TrimSuffix(keyName, privateKeyExtension)
	// An empty name, as from an unset shell variable, or a directory would put the private key in a hidden file.
	_, fileName := filepath.Split(basePath)
	if strings.Trim(fileName, ".") == "" {
		return fmt.Errorf("%q has no file name; specify a name for the keys, such as release", keyName)
	}

	privateKeyPath := basePath + privateKeyExtension
	publicKeyPath := basePath + publicKeyExtension
	if err := rl.GenerateKeyPair(privateKeyPath, publicKeyPath); err != nil {
		return err
	}

	result := map[string]string{"private_key_file": privateKeyPath, "public_key_file": publicKeyPath}
	return a.printResult(result, func(w io.Writer) {
		fmt.Fprintf(w, "wrote %s, to keep secret, and %s, to publish\n", privateKeyPath, publicKeyPath)
	})
}

func (a *app) newPolicySignCommand() *cobra.Command {
	var privateKeyPath, signaturePath string
	cmd := &cobra.Command{
		Use:     "sign POLICY --key FILE",
		Short:   "Sign the bytes of a policy file",
		Example: "  wavetank policy sign trained/policy.json --key release.key",
		Args:    requireOneArgument(policyArgumentDescription),
		RunE: func(_ *cobra.Command, args []string) error {
			return a.executePolicySign(args[0], privateKeyPath, signaturePath)
		},
	}
	cmd.Flags().StringVar(&privateKeyPath, "key", "", "sign with the private key in `FILE`")
	cmd.Flags().StringVar(&signaturePath, "out", "", "write the signature to `FILE`, which must not exist (default: POLICY.sig)")
	return cmd
}

func (a *app) executePolicySign(policyName, privateKeyPath, signaturePath string) error {
	if privateKeyPath == "" {
		return errors.New("policy sign needs --key, a private key from policy keygen")
	}

	policy, err := openPolicy(policyName, rl.IntegrityCheck{})
	if err != nil {
		return err
	}
	signature, err := policy.Sign(privateKeyPath)
	if err != nil {
		return err
	}
	return a.writePolicyArtifact(policy, cmp.Or(signaturePath, policyName+signatureExtension), signature)
}

// verificationResult is the JSON result of wavetank policy verify.
type verificationResult struct {
	IsVerified bool `json:"verified"`
	// PolicyHash is set only if IsVerified is true.
	PolicyHash *string `json:"hash"`
	// RejectionReason is set only if IsVerified is false.
	RejectionReason *string `json:"reason"`
}

func (a *app) newPolicyVerifyCommand() *cobra.Command {
	var integrityCheck rl.IntegrityCheck
	cmd := &cobra.Command{
		Use:     "verify POLICY",
		Short:   "Verify a policy's signature, its hash or both, and exit with 1 on a mismatch",
		Example: "  wavetank policy verify trained/policy.json --signer release.pub",
		Args:    requireOneArgument(policyArgumentDescription),
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := validateIntegrityFlags(cmd, integrityCheck); err != nil {
				return err
			}
			return a.executePolicyVerify(args[0], integrityCheck)
		},
	}

	flagSet := cmd.Flags()
	flagSet.StringVar(&integrityCheck.PublicKeyPath, "signer", "", "require a signature that matches the public key in `FILE`")
	flagSet.StringVar(&integrityCheck.SignaturePath, "signature", "", "read the signature from `FILE` (default: POLICY.sig)")
	flagSet.StringVar(&integrityCheck.PinnedHash, "pin", "", "require this SHA-256 `HASH`")
	return cmd
}

// validateIntegrityFlags requires --signer, --pin or both. It rejects an explicitly empty value, so that an unset shell variable
// cannot disable a check.
func validateIntegrityFlags(cmd *cobra.Command, integrityCheck rl.IntegrityCheck) error {
	if integrityCheck.PublicKeyPath == "" && integrityCheck.PinnedHash == "" {
		return errors.New("policy verify needs --signer with a public key, --pin with a hash, or both")
	}

	for _, flagName := range []string{"signer", "pin"} {
		flag := cmd.Flag(flagName)
		if flag.Changed && flag.Value.String() == "" {
			return fmt.Errorf("--%s is empty", flagName)
		}
	}
	return nil
}

func (a *app) executePolicyVerify(policyName string, integrityCheck rl.IntegrityCheck) error {
	if integrityCheck.PublicKeyPath != "" && integrityCheck.SignaturePath == "" {
		integrityCheck.SignaturePath = policyName + signatureExtension
	}

	policy, err := openPolicy(policyName, integrityCheck)
	if _, isMismatch := errors.AsType[rl.IntegrityError](err); isMismatch {
		return a.printPolicyRejection(err.Error())
	}
	if err != nil {
		return err
	}

	return a.printResult(verificationResult{IsVerified: true, PolicyHash: &policy.Hash}, func(w io.Writer) {
		fmt.Fprintf(w, "verified %s, %s\n", policy.Name, policy.Hash)
	})
}

// printPolicyRejection prints the result of a failed verification. It returns [exitFailed], or the error from printing.
func (a *app) printPolicyRejection(reason string) error {
	err := a.printResult(verificationResult{RejectionReason: &reason}, func(w io.Writer) { fmt.Fprintln(w, "REJECTED", reason) })
	if err != nil {
		return err
	}
	return exitFailed
}
