// Package mailer sends plain-text e-mail over SMTP.
package mailer

import (
	"context"
	"errors"
	"time"

	"github.com/wneessen/go-mail"
)

// Settings say which server takes the mail. With no Host there is none.
type Settings struct {
	Host               string
	Port               int
	Username, Password string
	From               string
}

// Send sends one message. A password goes only over TLS, or to this machine.
func (s Settings) Send(ctx context.Context, to, subject, body string) error {
	const implicitTLSPort = 465
	message := mail.NewMsg(mail.WithNoDefaultUserAgent())
	if err := errors.Join(message.From(s.From), message.To(to)); err != nil {
		return err
	}
	message.Subject(subject)
	message.SetGenHeader("Auto-Submitted", "auto-generated")
	message.SetBodyString(mail.TypeTextPlain, body)

	options := []mail.Option{mail.WithPort(s.Port), mail.WithTimeout(10 * time.Second), mail.WithTLSPolicy(mail.TLSOpportunistic)}
	if s.Port == implicitTLSPort {
		options = append(options, mail.WithSSL())
	}
	if s.Username != "" {
		options = append(options, mail.WithUsername(s.Username), mail.WithPassword(s.Password))
		if s.Host == "localhost" || s.Host == "127.0.0.1" || s.Host == "::1" {
			options = append(options, mail.WithOpportunisticSMTPAuth(mail.SMTPAuthPlain, mail.SMTPAuthLogin))
		} else {
			options = append(options, mail.WithSMTPAuth(mail.SMTPAuthAutoDiscover), mail.WithTLSPolicy(mail.TLSMandatory))
		}
	}
	client, err := mail.NewClient(s.Host, options...)
	if err != nil {
		return err
	}
	if err = client.DialAndSendWithContext(ctx, message); message.IsDelivered() {
		return nil // however the server then took its leave
	}
	return err
}
