use crate::scenarios::repair as scenarios;

scenarios! { both: [], claude: [], copilot: [] }
