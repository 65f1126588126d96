use crate::scenarios::routes as scenarios;

scenarios! { both: [], claude: [], copilot: [] }
