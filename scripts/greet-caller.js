// ApiRequest: one quick try, with values from the reply put straight into variables.
const greeting = ApiRequest({
  caption: "Look up name",
  url: "https://crm.example.com/customers/{{ani}}",
  headers: { Authorization: `Bearer ${secret("crmToken")}` },
  timeoutSeconds: 3,
  extract: { name: "name", tier: "tier" },
}).on({
  OK: () => ({ say: `Welcome back, ${vars.name}.`, tier: vars.tier }),
  Error: () => ({ say: "Welcome." }),
});
// @ts-expect-error: TypeScript knows no top-level return
return greeting;
