package kafkaconn

import (
	"crypto/tls"
	"errors"
	"fmt"
	"slices"

	"github.com/IBM/sarama"

	"syncer/internal/fault"
	"syncer/internal/kafkaspec"
)

// lasting lists the answers of a broker that trying again will not change.
var lasting = []sarama.KError{
	sarama.ErrSASLAuthenticationFailed, sarama.ErrUnsupportedSASLMechanism, sarama.ErrIllegalSASLState,
	sarama.ErrTopicAuthorizationFailed, sarama.ErrClusterAuthorizationFailed, sarama.ErrPolicyViolation,
	sarama.ErrInvalidTopic, sarama.ErrInvalidConfig, sarama.ErrInvalidPartitions, sarama.ErrInvalidRequest,
	sarama.ErrMessageSizeTooLarge, sarama.ErrMessageSetSizeTooLarge, sarama.ErrInvalidRecord, sarama.ErrInvalidTimestamp,
	sarama.ErrUnsupportedVersion, sarama.ErrUnsupportedForMessageFormat, sarama.ErrUnsupportedCompressionType,
	sarama.ErrOffsetOutOfRange,
}

// Classify marks an error of sarama as transient, unless it needs a person.
func Classify(err error) error {
	if err == nil || slices.ContainsFunc(lasting, func(code sarama.KError) bool { return errors.Is(err, code) }) ||
		errors.As(err, new(*tls.CertificateVerificationError)) || errors.As(err, new(tls.RecordHeaderError)) ||
		errors.As(err, new(sarama.ConfigurationError)) {
		return err
	}
	return fault.Transient(err)
}

// Code makes an error of the code in a response, which may say that there is none.
func Code(code sarama.KError) error {
	if code == sarama.ErrNoError {
		return nil
	}
	return Classify(code)
}

func explain(c kafkaspec.Cluster, err error) error {
	return fmt.Errorf("connect to Kafka at %s: %w", c, Classify(err))
}
