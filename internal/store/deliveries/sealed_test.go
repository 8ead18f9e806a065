package deliveries_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"example.com/callscript/internal/project"
	"example.com/callscript/internal/store/deliveries"
	. "example.com/callscript/internal/test/testkit"
)

const (
	card   = "4111111111111111"
	oldKey = "example-key-that-is-being-retired"
)

func TestAWaitingDeliveryIsEncryptedAndWaitsForItsKey(t *testing.T) {
	OnEachDatabase(t, func(t *testing.T, database string) {
		up := NewUpstream(t)
		withKey := func(key string) *Unit { return OpenWith(t, database+quick+endpointAt(up), project.Options{Key: key}) }
		first := withKey(oldKey)
		id := first.Eval(`Webhook({ endpoint: "out", url: "/fictional-path", data: { card: "` + card + `" } }).deliveryId`).Text()
		Lacks(t, storedBytes(t, first), card, "fictional-path")

		keyless := withKey(Key)
		FailsWith(t, keyless.Queue.Work(t.Context(), keyless.Courier(), true), "CALLSCRIPT_KEY")
		Equal(t, states(t, keyless), []string{"pending 0"})
		record, err := keyless.Queue.Get(t.Context(), id)
		Must(t, err)
		Contains(t, record.Unreadable, "CALLSCRIPT_KEY")

		rotated := withKey(Key + ", " + oldKey)
		Must(t, rotated.Queue.Retry(t.Context(), id))
		Equal(t, finish(t, rotated), []string{"delivered 1"})
		Contains(t, up.Last().Body, card)
		rotated.Run(`Webhook({ endpoint: "out" })`)
		Equal(t, finish(t, keyless), []string{"delivered 1", "delivered 1"})
	})
}

func TestTheKeyFileAlwaysDecrypts(t *testing.T) {
	dir := t.TempDir()
	settings := "dataDir: " + dir + quick + endpointAt(NewUpstream(t))
	OpenWith(t, settings, project.Options{}).Run(`Webhook({ endpoint: "out" })`)
	Equal(t, finish(t, Open(t, settings, nil)), []string{"delivered 1"})
	key, err := os.ReadFile(filepath.Join(dir, "key"))
	Must(t, err)
	Equal(t, len(strings.TrimSpace(string(key))) >= 32, true)
}

func TestAKeyThatWillNotDoIsExplained(t *testing.T) {
	noServer := "database: postgres:///example?host=" + t.TempDir()
	for settings, key := range map[string]string{noServer: "", "": Key + ",short"} {
		result := OpenWith(t, settings+quick, project.Options{Key: key}).Eval(`Webhook({ url: "https://a.example" })`)
		Equal(t, Verdict(result), "Error not_stored")
		Contains(t, result.String(), "CALLSCRIPT_KEY", "openssl rand")
	}
}

// The files in testdata hold a pending and a cancelled webhook, as version 1 of the schema kept them.
func TestDeliveriesOfVersion1AreEncryptedAndArrive(t *testing.T) {
	OnEachDatabase(t, func(t *testing.T, database string) {
		up := NewUpstream(t)
		settings := database + quick + endpointAt(up)
		if before := Open(t, settings, nil); before.Config.Database.Value == "" {
			Unzip(t, "testdata/version1.db.gz", filepath.Join(before.Config.DataDir.Value, "deliveries.db"))
		} else {
			states(t, before)
			rows, err := os.ReadFile("testdata/version1.sql")
			Must(t, err)
			_, err = connect(t, before).Exec(`ALTER TABLE callscript_delivery DROP sealed_request, DROP destination, DROP sealed_caller; DROP INDEX callscript_delivery_unsealed;
				UPDATE callscript_schema SET version = 1;` + string(rows))
			Must(t, err)
		}
		u := Open(t, settings, nil)
		Contains(t, storedBytes(t, u), card)
		Equal(t, states(t, u), []string{"pending 1", "cancelled 1"})
		Lacks(t, storedBytes(t, u), card, "example-pin")

		records, err := u.Queue.List(t.Context(), deliveries.Page{Size: 2})
		Must(t, err)
		for _, record := range records {
			Must(t, u.Queue.Retry(t.Context(), record.ID))
		}
		Equal(t, finish(t, u), []string{"delivered 2", "delivered 2"})
		for _, seen := range up.Seen() {
			Contains(t, seen.Target+seen.Body+seen.Header.Get("X-Pin"), "/h", card, "example-pin")
		}
	})
}
